schedule: {cron: "* * * * *", as: ada@example.com}
steps:
  - {id: invoice, tool: billing.get_invoice, input: {number: 1}}
