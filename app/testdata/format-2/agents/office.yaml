model: strict
instructions: You keep the invoices.
tools:
  integrations: [billing]
former_names: [clerk]
