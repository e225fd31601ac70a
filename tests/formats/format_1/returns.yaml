format: 1
name: returns
version: 4
description: One row for each parcel sent back.
timezone: Europe/Rome
on_violation: quarantine
read: {decimal: ','}
metadata:
  odcs:
    apiVersion: v3.1.0
    status: draft
    team:
      name: logistics
    object:
      id: returns
columns:
  - name: id
    type: int32
    rules:
      - {kind: not_null, id: has-id}
  - name: weight
    type: number
    optional: true
    unit: kg
    rules:
      - {kind: distribution, name: Usual weight, metric: p95, min: 0.10, below: 30}
  - name: e-mail
    severity: warning
    tags: [pii]
    rules:
      - {kind: length, max: 80, where: id > 0, tolerance: 1%}
  - name: lines
    type: list
    items:
      type: struct
      fields:
        - name: count
          type: integer
          rules:
            - {kind: range, min: 1}
table:
  - {kind: freshness, max_age: 26h, severity: warning}
