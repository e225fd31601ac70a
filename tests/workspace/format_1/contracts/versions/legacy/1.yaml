format: 1
name: legacy
version: 1
table:
  - {kind: row_count, min: 5}
