description: >-
  Reminds one customer of every open invoice. Use it when all of a customer's invoices are overdue.
  Do not use it for a single invoice. It does not return the invoices.
input_schema:
  type: object
  properties:
    customer: { type: string, description: The customer's name or a part of it }
  required: [customer]
steps:
  - { id: open, tool: billing.find_open_invoices, input: { customer: "{{ input.customer }}" } }
  - { id: sent, for_each: "{{ steps.open.rows }}", tool: mail.send_reminder, input: { number: "{{ item.number }}" } }
output: { reminders: "{{ steps.sent }}" }
