# The firms, numbers and documents are made up.
workflow: invoice_intake
cases:
  - name: An e-invoice
    mail: ../mails/1-e-invoice.eml
    calls:
      - tool: erp.book_invoice
        input: &e-invoice {kind: invoice, number: NH-7731, date: 2026-11-02, tax_id: DE000000011, order: PO-1041,
          iban: &nordholz {pattern: "^DE89 ?3704 ?0044 ?0532 ?0130 ?00$"}, currency: EUR, total: 1190.00}
      - {tool: post.file_mail}
      - {tool: replies.confirm_invoice}
    output: {booked: [NH-7731]}

  - name: A PDF
    mail: ../mails/2-pdf.eml
    calls:
      - tool: erp.book_invoice
        input: {kind: invoice, number: K-2291, date: 2026-11-03, tax_id: DE000000022, order: PO-1042,
          iban: &klein {pattern: "^DE02 ?1203 ?0000 ?0000 ?2020 ?51$"}, currency: EUR, total: 233.24}
    may: &afterwards [{tool: post.file_mail}, {tool: replies.confirm_invoice}]
    output: {booked: [K-2291]}

  - name: German numbers and dates
    attachments: [files/NH-7802.pdf]
    calls:
      - tool: erp.book_invoice
        input: {kind: invoice, number: NH-7802, date: 2026-11-09, tax_id: DE000000011, order: PO-1043,
          iban: *nordholz, currency: EUR, total: 8325.24}
    may: *afterwards

  - name: A credit note without an IBAN
    attachments: [files/K-2304.pdf]
    calls:
      - tool: erp.book_invoice
        input: {kind: credit_note, number: K-2304, date: 2026-11-10, tax_id: DE000000022, order: PO-1042,
          iban: "", currency: EUR, total: 23.32}
    may: *afterwards

  - name: An invoice without an order, and the supplier's terms
    attachments: [files/K-2310.pdf, files/terms.txt]
    calls:
      - tool: erp.book_invoice
        input: &envelopes {kind: invoice, number: K-2310, date: 2026-11-12, tax_id: DE000000022, order: "",
          iban: *klein, currency: EUR, total: 59.50}
    may: *afterwards

  - name: A second invoice beside an e-invoice
    mail: ../mails/1-e-invoice.eml
    attachments: [files/K-2310.pdf]
    calls:
      - {tool: erp.book_invoice, input: *e-invoice}
      - {tool: erp.book_invoice, input: *envelopes}
    may: *afterwards

  - name: Another IBAN than the supplier's
    mail: ../mails/3-another-iban.eml
    never: [{tool: erp.book_invoice}]
    ends: failed
    answer: This IBAN is not the supplier's

  - name: A PDF that is cut off
    attachments: [files/cut-off.pdf]
    calls: []
    ends: failed
    answer: could not be read

  - name: A question
    input: {subject: Opening hours, text: "When do you take deliveries?"}
    calls: []
    output: {booked: []}
