type: http
base_url: ${SERVICES_URL}
auth: {personal: bearer}
tools:
  list_tickets: {effect: read, description: Lists your tickets., path: /tickets}
