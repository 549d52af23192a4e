type: sql
description: Appointments
dsn: ${OFFICE_DATABASE:-sqlite:data/office.db}
tools:
  check_availability:
    effect: read
    description: >-
      Lists the appointments that overlap a period; no rows means that it is free.
      Use it when someone asks whether a time is free, or what is planned.
      Do not use it to book. It does not return opening hours or holidays.
    input_schema:
      type: object
      properties:
        from: &start {type: string, pattern: &time '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}$', description: Start in local time}
        to: &end {type: string, pattern: *time, description: End in local time}
      required: [from, to]
    input_examples: [{from: "2026-03-02T09:00", to: "2026-03-02T17:00"}]
    query: |
      SELECT a.starts, a.ends, a.topic, c.name AS customer
      FROM appointments a JOIN customers c ON c.id = a.customer_id
      WHERE a.starts < :to AND a.ends > :from
      ORDER BY a.starts

  book_appointment:
    effect: write
    description: >-
      Books an appointment with a customer, unless the time is taken.
      Use it when the customer, from find_customers, and the time are both known.
      Do not use it to move or cancel one. It does not return other free times.
    input_schema:
      type: object
      properties:
        customer_id: {type: integer, description: The id that find_customers returned}
        from: *start
        to: *end
        topic: {type: string, description: What the appointment is about}
      required: [customer_id, from, to, topic]
    input_examples: [{customer_id: 3, from: "2026-03-02T09:00", to: "2026-03-02T10:00", topic: Site visit}]
    lookup:
      - {id: customer, tool: crm.get_customer, input: {id: "{{ input.customer_id }}"}, expect: one}
      - id: clash
        tool: calendar.check_availability
        input: {from: "{{ input.from }}", to: "{{ input.to }}"}
        expect: none
        else: That time is taken. Find a free one with check_availability.
    lock: calendar
    summary: "Book {{ lookup.customer.name }} on {{ date(input.from) }}, {{ clock(input.from) }} to {{ clock(input.to) }}"
    query: INSERT INTO appointments (customer_id, starts, ends, topic) VALUES (:customer_id, :from, :to, :topic)
