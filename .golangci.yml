version: "2"

linters:
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      mode: restricted
    thelper:
      test:
        name: false
  exclusions:
    rules:
      # avo is written to be dot-imported, so that a generator reads like assembly.
      - path: (^|/)gen/
        text: dot.imports

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/valence-ml/valence
