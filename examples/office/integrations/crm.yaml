type: sql
description: Customers and deals
dsn: ${OFFICE_DATABASE:-sqlite:data/office.db}
tools:
  find_customers:
    effect: read
    description: >-
      Finds customers by name, with id, city and the status of their deal.
      Use it when you need a customer's id or the state of a deal.
      Do not use it for what a customer owes. It does not return invoices or appointments.
    input_schema:
      type: object
      properties:
        name: {type: string, minLength: 2, description: The customer's name or a part of it}
      required: [name]
    input_examples: [{name: Schulz}]
    query: SELECT id, name, city, deal_status FROM customers WHERE lower(name) LIKE '%' || lower(:name) || '%' ORDER BY id

  get_customer:
    effect: read
    internal: true
    description: Gets one customer by id, for lookups.
    input_schema:
      type: object
      properties:
        id: {type: integer, description: The customer's id}
      required: [id]
    query: SELECT id, name, deal_status FROM customers WHERE id = :id

  update_deal_status:
    effect: write
    description: >-
      Sets the status of the deal with one customer.
      Use it when the user says that a deal has moved on.
      Do not use it to look a status up. It does not return the customer.
    input_schema:
      type: object
      properties:
        customer_id: {type: integer, description: The id that find_customers returned}
        status: {type: string, enum: [lead, offer, won, lost], description: The new status}
      required: [customer_id, status]
    input_examples: [{customer_id: 3, status: won}]
    lookup:
      - {id: customer, tool: crm.get_customer, input: {id: "{{ input.customer_id }}"}, expect: one}
    summary: "Move the deal with {{ lookup.customer.name }} from {{ lookup.customer.deal_status }} to {{ input.status }}"
    query: UPDATE customers SET deal_status = :status WHERE id = :customer_id
