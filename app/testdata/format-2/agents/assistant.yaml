model: strict
tools:
  integrations: [billing, tickets]
  knowledge: [handbook]
  agents: [helper]
  memory: true
  files: true
  programs: true
  ask_user: true
