format: 1
name: orders
version: 1
columns:
  - name: id
    type: integer
    rules:
      - {kind: unique}
