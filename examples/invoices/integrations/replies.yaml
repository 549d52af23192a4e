type: smtp
url: ${SMTP_URL:-smtp://localhost:1025}
from: Accounts payable <books@example.com>
tools:
  confirm_invoice:
    internal: true
    approval: none # The text is fixed, and the address comes from the database.
    input_schema: {type: object, properties: {invoice: {type: object}, subject: {}, message_id: {}}}
    lookup: [{id: supplier, tool: erp.get_supplier, input: {tax_id: "{{ input.invoice.tax_id }}"}, expect: one}]
    to: "{{ lookup.supplier.email }}"
    in_reply_to: "{{ input.message_id }}"
    subject: "Re: {{ input.subject }}"
    format: markdown
    body: |
      Dear {{ lookup.supplier.name }},

      We have booked **{{ input.invoice.number }}** for {{ money(input.invoice.total) }} {{ input.invoice.currency }}.
