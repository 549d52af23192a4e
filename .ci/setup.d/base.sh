apt_install postgresql
conda_install mailpit
[ -x "$CI_TOOLS/bin/golangci-lint" ] || GOBIN=$CI_TOOLS/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
