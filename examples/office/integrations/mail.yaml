type: smtp
description: Payment reminders
url: ${SMTP_URL:-smtp://127.0.0.1:1025}
from: Billing <billing@example.com>
tools:
  send_reminder:
    effect: write
    description: >-
      Mails a payment reminder for one open invoice to its customer.
      Use it when asked to remind a customer, once for each invoice that find_open_invoices returned.
      Do not use it for any other mail. It does not return the invoice, and refuses a second reminder within five days.
    input_schema:
      type: object
      properties:
        number: {type: string, pattern: '^R-[0-9]{4}-[0-9]{4}$', description: The invoice number}
      required: [number]
    input_examples: [{number: R-2025-0007}]
    lookup:
      - id: invoice
        tool: billing.get_invoice
        input: {number: "{{ input.number }}"}
        expect: one
        else: There is no open invoice with that number.
    once: {key: "{{ lookup.invoice.number }}", within: 120h}
    to: "{{ lookup.invoice.email }}"
    subject: "Payment reminder: invoice {{ lookup.invoice.number }}"
    body: |
      Dear {{ lookup.invoice.customer }},

      invoice {{ lookup.invoice.number }} for {{ money(lookup.invoice.amount) }} EUR was due on {{ date(lookup.invoice.due) }} and is still open.
      If you have paid it in the meantime, please ignore this mail.

      Kind regards
      Billing
