trigger:
  mail: {via: post, folder: INBOX}
  as: ada@example.com
steps:
  - {id: booked, tool: billing.book, input: {entry: "{{ input.subject }}"}}
