# A stored account is bound to its address, so this one is fixed. Nothing calls it.
type: http
base_url: https://crm.example.com
auth: {personal: basic}
tools:
  list_customers: {effect: read, description: Lists your customers., path: /customers}
