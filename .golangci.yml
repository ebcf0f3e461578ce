version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/ice-develop/ice/internal/icetest]
    # Imports run cmd -> server -> storage -> migrations. Tests may reach further,
    # since they run against a real server and database.
    depguard:
      rules:
        drivers:
          files: ["$all", "!**/storage/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: pgx appears only under storage/ }
            - { pkg: github.com/minio/minio-go, desc: minio-go appears only under storage/ }
        server:
          files: ["**/server/**", "!$test"]
          deny:
            - { pkg: github.com/ice-develop/ice/cmd, desc: the server does not import commands }
        storage:
          files: ["**/storage/**", "!$test"]
          deny:
            - { pkg: github.com/ice-develop/ice/cmd, desc: storage does not import commands }
            - { pkg: github.com/ice-develop/ice/server, desc: storage does not import the server }
        migrations:
          files: ["**/migrations/**", "!$test"]
          deny:
            - { pkg: github.com/ice-develop/ice/cmd, desc: migrations do not import commands }
            - { pkg: github.com/ice-develop/ice/server, desc: migrations do not import the server }
            - { pkg: github.com/ice-develop/ice/storage, desc: migrations do not import storage }
        shared:
          files: ["**/internal/catalog/**", "**/internal/cli/**", "**/proto/**", "!**/cmd/**", "!$test"]
          deny:
            - { pkg: github.com/ice-develop/ice/cmd, desc: shared packages do not import commands }
            - { pkg: github.com/ice-develop/ice/server, desc: waid links this package and no server code }
            - { pkg: github.com/ice-develop/ice/storage, desc: waid links this package and no storage code }
            - { pkg: github.com/ice-develop/ice/migrations, desc: waid links this package and no storage code }
        waid:
          files: ["**/cmd/waid/**", "!$test"]
          deny:
            - { pkg: github.com/ice-develop/ice/server, desc: waid links no server code }
            - { pkg: github.com/ice-develop/ice/storage, desc: waid links no storage code }
            - { pkg: github.com/ice-develop/ice/migrations, desc: waid links no storage code }
  exclusions:
    presets:
      - comments
      - std-error-handling
    rules:
      # Tests read better with the harness's words unqualified.
      - { path: _test\.go, linters: [revive], text: dot-imports }
      - { path: _test\.go, linters: [modernize], text: stringsbuilder }

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/ice-develop/ice]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
