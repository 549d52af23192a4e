description: Plans, reads the handbook and analyses files.
model: claude-sonnet-5-6
instructions: Plan first, and cite your sources.
tools:
  todos: true
  files: true
  knowledge: [handbook]
  run_code: true
  agents: [sales]
