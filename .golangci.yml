version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    misspell:
      ignore-rules: [adresse, termine, alle, ist, sie, ein, oder]
    depguard:
      rules:
        root-imports-no-other-part:
          files: ["${base-path}/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: the root package links no database}
            - {pkg: github.com/werk/werk/model, desc: imports point at the root}
            - {pkg: github.com/werk/werk/journal, desc: imports point at the root}
            - {pkg: github.com/werk/werk/tools, desc: imports point at the root}
            - {pkg: github.com/werk/werk/app, desc: imports point at the root}
        parts-know-no-wiring:
          files: ["**/tools/**", "**/model/**", "**/journal/**", "**/lint/**", "**/eval/**", "!$test"]
          deny:
            - {pkg: github.com/werk/werk/app, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/server, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/project, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/tools/, desc: no family imports another}
formatters:
  enable: [gofmt]
