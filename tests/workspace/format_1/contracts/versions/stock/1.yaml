format: 1
name: stock
version: 1
columns:
  - name: units
    type: integer
    rules:
      - {kind: range, min: 0}
table:
  - {kind: drift, max_change: 10%}
