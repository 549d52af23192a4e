# To book in a real calendar, copy this file over integrations/calendar.yaml and
# set the three variables in .env.
type: caldav
description: Appointments
url: ${CALDAV_URL}
auth: {basic: {username: "${CALDAV_USER}", password: "${CALDAV_PASSWORD}"}}
hours: 08:00-18:00
days: mon-fri
tools:
  check_availability:
    free: {}

  list_appointments:
    events: {}

  book_appointment:
    description: >-
      Books an appointment with a customer, unless the time is taken.
      Use it when the customer, from find_customers, and the time are both known.
      Do not use it to move or cancel one. It does not return other free times.
    input_schema:
      type: object
      properties:
        customer_id: {type: integer, description: The id that find_customers returned}
        from: {type: string, pattern: &time '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}$', description: Start in local time}
        to: {type: string, pattern: *time, description: End in local time}
        topic: {type: string, description: What the appointment is about}
      required: [customer_id, from, to, topic]
    input_examples: [{customer_id: 3, from: "2026-03-02T09:00", to: "2026-03-02T10:00", topic: Site visit}]
    lookup:
      - {id: customer, tool: crm.get_customer, input: {id: "{{ input.customer_id }}"}, expect: one}
    create:
      title: "{{ input.topic }}: {{ lookup.customer.name }}"
