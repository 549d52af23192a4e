type: sql
description: Invoices
dsn: ${OFFICE_DATABASE:-sqlite:data/office.db}
tools:
  find_open_invoices:
    effect: read
    description: >-
      Lists a customer's unpaid invoices, with number, amount in EUR and due date.
      Use it when someone asks what a customer owes, and before sending a reminder.
      Do not use it for deals or appointments. It does not return paid invoices.
    input_schema:
      type: object
      properties:
        customer: {type: string, minLength: 2, description: The customer's name or a part of it}
      required: [customer]
    input_examples: [{customer: Schulz}]
    query: |
      SELECT i.number, c.name AS customer, i.amount, i.due
      FROM invoices i JOIN customers c ON c.id = i.customer_id
      WHERE i.status = 'open' AND lower(c.name) LIKE '%' || lower(:customer) || '%'
      ORDER BY i.number

  get_invoice:
    effect: read
    internal: true
    description: Gets one open invoice with its customer's address, for the lookup of a reminder.
    input_schema:
      type: object
      properties:
        number: {type: string, description: The invoice number}
      required: [number]
    query: |
      SELECT i.number, i.amount, i.due, c.name AS customer, c.email
      FROM invoices i JOIN customers c ON c.id = i.customer_id
      WHERE i.number = :number AND i.status = 'open'

  find_overdue_invoices:
    effect: read
    internal: true
    description: Lists the open invoices that were due before a day, for the dunning workflow.
    input_schema:
      type: object
      properties:
        customer: {type: string, description: A part of the customer's name; empty for all}
        today: {type: string, format: date, description: The day}
      required: [customer, today]
    query: |
      SELECT i.number, c.name AS customer, i.amount, i.due
      FROM invoices i JOIN customers c ON c.id = i.customer_id
      WHERE i.status = 'open' AND i.due < :today AND lower(c.name) LIKE '%' || lower(:customer) || '%'
      ORDER BY i.number
