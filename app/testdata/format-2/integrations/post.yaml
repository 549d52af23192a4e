type: imap
url: ${IMAP_URL}
