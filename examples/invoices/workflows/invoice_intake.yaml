description: Checks and books the invoices in a supplier's mail.
trigger:
  mail: {via: post, folder: INBOX}
steps:
  - {id: files, for_each: "{{ input.files }}", tool: files.file_read, input: {path: "{{ item }}"}}
  - id: scanned # An e-invoice needs no model, and nor does a copy of it.
    if: >-
      steps.files.exists(f, f.status != "done" || f.result.invoice == null && !steps.files.exists(e,
        e.status == "done" && e.result.invoice != null && f.result.text.contains(e.result.invoice.number)))
    agent: extractor
    task: Read the invoices in {{ steps.files.filter(f, f.status != "done" || f.result.invoice == null).map(f, f.item) }}.
    output_schema:
      type: array
      items:
        type: object
        required: [document, kind, number, date, tax_id, order, iban, currency, total, problems]
        additionalProperties: false
        properties:
          document: {type: string, description: The file's name}
          kind: {enum: [invoice, credit_note, correction]}
          number: {type: string}
          date: {type: string, format: date}
          tax_id: {type: string, description: "The seller's VAT ID, or else tax number"}
          order: {type: string, description: The buyer's order number}
          iban: {type: string}
          currency: {type: string, pattern: "^[A-Z]{3}$"}
          total: {type: number, description: With tax}
          problems: {type: array, items: {type: string}}
  - id: booked
    for_each: >-
      {{ (steps.scanned != null ? steps.scanned : []).filter(s, !steps.files.exists(e,
          e.status == "done" && e.result.invoice != null && e.result.invoice.number == s.number))
        + steps.files.filter(f, f.status == "done" && f.result.invoice != null)
        .map(f, [f.result.invoice].map(i, {"document": f.item, "kind": i.kind, "number": i.number, "date": i.date,
          "tax_id": i.seller.vat_id != "" ? i.seller.vat_id : i.seller.tax_number, "order": i.order_reference,
          "iban": i.iban, "currency": i.currency, "total": i.totals.gross, "problems": i.problems})[0]) }}
    tool: erp.book_invoice
    input: "{{ item }}"
    together: true # A refused invoice does not keep the others from being booked.
    on_error: stop
  - id: unread # A failure keeps the mail in the inbox, and the admins are told.
    if: >-
      input.text.contains("[The attachment ") || steps.files.exists(f,
        (f.status != "done" || size(steps.booked) == 0) && !steps.booked.exists(b, b.item.document == f.item))
    program: throw new Error(`The mail may hold an invoice that could not be read. See ${input.files.join(", ")}`)
  - {id: filed, if: size(steps.booked) > 0, tool: post.file_mail, input: {message_id: "{{ input.message_id }}"}}
  - id: confirmed
    for_each: "{{ steps.booked.map(b, has(b.edited) ? b.edited : b.item) }}"
    tool: replies.confirm_invoice
    input: {invoice: "{{ item }}", subject: "{{ input.subject }}", message_id: "{{ input.message_id }}"}
output: {booked: "{{ steps.confirmed.map(c, c.item.number) }}"}
