# pdftotext is the peer against which the reading of PDFs is checked.
apt_install poppler-utils
