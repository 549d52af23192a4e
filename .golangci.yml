version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [depguard, errorlint, gochecknoinits, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {linters: [gochecknoinits], path-except: ^(app|internal/(project|server|background|ops|records|cli|demo))/}
  settings:
    misspell:
      ignore-rules: [adresse, termine, alle, ist, sie, ein, oder]
    depguard:
      rules:
        # Importing another part would be a cycle, which the compiler refuses.
        root-links-no-database:
          files: ["${base-path}/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: the root package links no database}
        parts-know-no-wiring:
          files: ["${base-path}/{tools,model,journal,lint,eval,werktest}/**", "!$test"]
          deny:
            - {pkg: github.com/werk/werk/app, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/cli$, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/project, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/server, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/tools/, desc: no family imports another}
          list-mode: lax
          allow: [github.com/werk/werk/tools/integrations$, github.com/werk/werk/tools/integrations/internal]
        only-app-assembles-a-server:
          files: ["${base-path}/internal/{project,records,ops,background,dispatch,cluster,telemetry}/**", "!$test"]
          deny:
            - {pkg: github.com/werk/werk/app, desc: only app wires the parts}
            - {pkg: github.com/werk/werk/internal/server, desc: only app wires the parts}
        plumbing-knows-no-family:
          files: ["${base-path}/internal/{accounts,agui,dispatch,cluster,telemetry,transcript}/**", "!$test"]
          deny:
            - {pkg: github.com/werk/werk/tools/, desc: internal/project lists the families}
            - {pkg: github.com/werk/werk/model, desc: internal/project lists the providers}
formatters:
  enable: [gofmt]
