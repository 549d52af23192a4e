type: sql
dsn: sqlite:data/billing.db
tools:
  get_invoice:
    effect: read
    description: Returns one invoice.
    input_schema: {type: object, properties: {number: {type: integer}}, required: [number]}
    query: SELECT number, reminders FROM invoices WHERE number = :number
  remind:
    effect: write
    description: Counts a reminder.
    input_schema: {type: object, properties: {number: {type: integer}}, required: [number]}
    lookup:
      - {id: invoice, tool: billing.get_invoice, input: {number: "{{ input.number }}"}, expect: one}
    once: {key: "{{ lookup.invoice.number }}"}
    query: UPDATE invoices SET reminders = reminders + 1 WHERE number = :number
