version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - unconvert
  settings:
    misspell:
      ignore-rules:
        - prompty # a format of prompt files
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
