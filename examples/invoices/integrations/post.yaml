type: imap
url: ${IMAP_URL:-imap://books:password@localhost:1143}
tools:
  file_mail: {move: {folder: INBOX, to: Booked}, approval: none}
