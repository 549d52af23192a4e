agent: office
cases:
  - ask: What does Schulz owe us?
    calls: [{ tool: find_open_invoices, input: { customer: Schulz } }]
  - ask: Thanks, that is all.
    calls: []
