# The AG-UI endpoint is tested with the protocol's official client.
[ -d "$CI_TOOLS/agui/node_modules/@ag-ui/client" ] ||
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$CI_TOOLS/agui" @ag-ui/client@1.0.5 @ag-ui/core@1.0.5
