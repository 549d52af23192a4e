apt_install chromium fonts-liberation
