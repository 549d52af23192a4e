type: sql
dsn: ${ERP_DSN:-sqlite:data/erp.db}
tools:
  get_supplier:
    effect: read
    internal: true
    input_schema: {type: object, properties: {tax_id: {type: string}, iban: {type: string}}}
    query: >-
      SELECT id, name, email FROM suppliers WHERE tax_id = upper(replace(:tax_id, ' ', ''))
      AND upper(replace(coalesce(:iban, ''), ' ', '')) IN ('', iban)
  match_order:
    effect: read
    internal: true
    input_schema: {type: object, properties: {supplier: {type: integer}, order: {type: string}, total: {type: number}}}
    query: >-
      SELECT 1 AS matches WHERE :order = ''
      OR EXISTS (SELECT 1 FROM orders WHERE supplier = :supplier AND number = :order AND total >= :total)
  book_invoice:
    internal: true
    approval: accounting
    input_schema:
      type: object
      properties: {document: {}, kind: {}, number: {}, date: {}, tax_id: {}, order: {}, iban: {}, currency: {},
        total: {type: number}, problems: {type: array}}
    lookup:
      - {id: supplier, tool: erp.get_supplier, expect: one, else: No supplier has this tax ID.,
        input: {tax_id: "{{ input.tax_id }}"}}
      - {id: account, tool: erp.get_supplier, expect: one, else: This IBAN is not the supplier's.,
        input: {tax_id: "{{ input.tax_id }}", iban: "{{ input.iban }}"}}
      - {id: order, tool: erp.match_order, expect: one, else: No order with this supplier covers the invoice.,
        input: {supplier: "{{ lookup.supplier.id }}", order: "{{ input.order }}", total: "{{ input.total }}"}}
    once: {key: "{{ lookup.supplier.id }} {{ input.number }}"}
    summary: >-
      Book {{ input.number }} from {{ lookup.supplier.name }}: {{ money(input.total) }} {{ input.currency }}{{
      input.problems.map(problem, ". " + problem).join("") }}
    show: ["{{ input.document }}", mail.eml]
    query: >-
      INSERT INTO bookings (supplier, kind, number, issued, order_number, iban, currency, total)
      VALUES (:lookup.supplier.id, :kind, :number, :date, :order, upper(replace(:iban, ' ', '')), :currency, :total)
