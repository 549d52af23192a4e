# The SQL integration is tested against a real MariaDB.
apt_install mariadb-server
