format: 1
name: rates
version: 1
watermark: rate
columns:
  - name: rate
    type: decimal
