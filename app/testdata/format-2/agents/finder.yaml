model: strict
limits: {tool_tokens: 100}
tools:
  integrations: [archive]
