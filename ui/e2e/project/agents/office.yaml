# The front desk's agent.
description: Answers questions on invoices, deals and appointments, and sends reminders.
model: claude-sonnet-5-6
instructions: |
  You are the office assistant of a small firm. Answer in the user's language.
  Take every fact from a tool, and never invent a number or a name.
tools:
  integrations: [billing, crm, mail] # no calendar yet
  workflows: [reminders]
  ask_user: true
