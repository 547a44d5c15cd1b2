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
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      mode: restricted
  exclusions:
    rules:
      # avo is written to be dot-imported, so that a generator reads like assembly.
      - path: (^|/)gen/
        text: dot.imports
      # These methods are the driver.Driver interface, which describes them.
      - path: emulator/
        text: exported method Driver

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/valence-ml/valence
