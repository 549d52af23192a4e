# pdftotext is the peer against which the reading of PDFs is checked.
apt_install poppler-utils
# werk runs these in the sandbox, for scans and for old formats.
apt_install tesseract-ocr tesseract-ocr-deu libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui
