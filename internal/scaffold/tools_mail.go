package scaffold

const sendEntry = `approval: required
description: >-
  Sends one mail to one address. Use it when the user asks for a mail to be sent, and has named the recipient.
  Do not use it for a draft that the user only wants to read. It does not return a reply.
input_schema:
  type: object
  properties:
    to: {type: string, format: email, description: The recipient's address}
    subject: {type: string, description: The subject line}
    text: {type: string, description: "The whole text, with its greeting and closing"}
  required: [to, subject, text]
to: "{{ input.to }}"
subject: "{{ input.subject }}"
body: "{{ input.text }}"`

// MailboxTools drafts the tools of an imap integration.
func MailboxTools() []Tool {
	return []Tool{
		{Key: "find_mail", Kind: "search", Chosen: true, Entry: "{search: {}}"},
		{Key: "read_mail", Kind: "read", Chosen: true, Entry: "{read: {}}"},
		{Key: "move_mail", Kind: "move", Writes: true, Entry: "{move: {}, approval: required}"},
	}
}

// SendingTools drafts the tools of an smtp integration.
func SendingTools() []Tool {
	return []Tool{{Key: "send_mail", Kind: "send", Writes: true, Entry: sendEntry}}
}
