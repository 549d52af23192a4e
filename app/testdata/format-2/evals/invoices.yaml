agent: office
cases:
  - {name: found, ask: 'call get_invoice {"number":1}', calls: [{tool: get_invoice, input: {number: 1}}]}
  - {name: missed, ask: Hello., calls: [{tool: get_invoice}]}
