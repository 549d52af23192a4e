steps:
  - id: each
    for_each: [1, 2, 3]
    steps:
      - {id: before, tool: t.echo, input: {n: "{{ item }}"}}
      - {id: sent, tool: t.send, input: {sent: "{{ steps.before.n }}"}}
      - {id: noted, tool: t.post, input: {noted: "{{ item }}"}}
output: "{{ steps.each.map(e, e.status) }}"
