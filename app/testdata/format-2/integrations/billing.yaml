type: sql
dsn: sqlite:data/billing.db
tools:
  get_invoice:
    effect: read
    description: Returns one invoice.
    input_schema: {type: object, properties: {number: {type: integer}}, required: [number]}
    query: SELECT number FROM invoices WHERE number = :number
  export:
    effect: read
    description: Returns a long text.
    query: SELECT hex(zeroblob(17000)) || ' the end' AS text
  remind:
    description: Sends a reminder.
    input_schema: {type: object, properties: {number: {type: integer}}, required: [number]}
    lookup:
      - {id: invoice, tool: billing.get_invoice, input: {number: "{{ input.number }}"}, expect: one}
    once: {key: "{{ lookup.invoice.number }}"}
    query: INSERT INTO writes VALUES ('remind ' || :number)
  book:
    description: Books an entry.
    approval: accounting
    input_schema: {type: object, properties: {entry: {type: string}}, required: [entry]}
    query: INSERT INTO writes VALUES ('book ' || :entry)
