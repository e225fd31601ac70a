format: 1
name: anagrafe/città vecchia
version: 1
watermark: seen
columns:
  - name: code
    type: string
    rules:
      - {kind: unique}
  - name: seen
    type: datetime
table:
  - {kind: freshness, max_age: 1d}
