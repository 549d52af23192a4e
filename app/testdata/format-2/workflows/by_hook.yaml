trigger:
  webhook: {secret: "${HOOK_SECRET}", signature: token, key: "{{ input.number }}"}
  as: ada@example.com
steps:
  - {id: reminded, tool: billing.remind, input: {number: "{{ input.number }}"}}
