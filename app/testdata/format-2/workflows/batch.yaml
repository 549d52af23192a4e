steps:
  - {id: first, tool: billing.remind, input: {number: 7}}
  - {id: rest, for_each: "{{ [8, 9] }}", tool: billing.remind, input: {number: "{{ item }}"}}
