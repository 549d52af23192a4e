apt_install bubblewrap python3 python3-venv tzdata
