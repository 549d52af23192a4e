apt_install postgresql
conda_install mailpit golangci-lint=2.12.2
