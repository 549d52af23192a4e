description: >-
  Sends a payment reminder for every overdue invoice, and reports for each whether it went out.
  Use it to remind all customers at once, or one customer of all overdue invoices.
  Do not use it for a single invoice. It does not return invoices that are not yet due.
input_schema:
  type: object
  properties:
    customer: {type: string, default: "", description: A customer's name or a part of it; leave it out for all customers}
  additionalProperties: false
input_examples: [{customer: Meyer}]
steps:
  - id: overdue
    tool: billing.find_overdue_invoices
    input: {customer: "{{ input.customer }}", today: "{{ date(now, '2006-01-02') }}"}
  - id: sent
    for_each: "{{ steps.overdue.rows }}"
    tool: mail.send_reminder
    input: {number: "{{ item.number }}"}
output: {reminders: "{{ steps.sent }}"}
schedule: {cron: "0 8 * * MON"}
