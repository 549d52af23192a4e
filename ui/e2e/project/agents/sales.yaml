description: Keeps the deals up to date.
model: claude-sonnet-5-6
callable: true
instructions: Look the customer up before you change a deal.
tools:
  integrations: [crm]
