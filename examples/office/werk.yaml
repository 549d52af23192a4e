timezone: Europe/Berlin
locale: en
