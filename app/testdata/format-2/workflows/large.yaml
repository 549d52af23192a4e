steps:
  - {id: long, workflow: long}
output: {size: "{{ size(steps.long.rows[0].text) }}"}
