# Reading mail, and XOAUTH2 for IMAP and SMTP, are tested against a real Dovecot.
apt_install dovecot-imapd dovecot-submissiond
