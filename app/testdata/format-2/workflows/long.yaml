steps:
  - {id: long, tool: billing.export}
