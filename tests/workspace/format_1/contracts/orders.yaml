format: 1
name: orders
version: 3
description: Order headers, one row per order.
owner: data-team@example.com
tags: [sales]
timezone: Europe/Rome
on_violation: quarantine
min_pass_rate: 80%
watermark: day
metadata:
  catalogue:
    id: 17
    public: false
  labels:
    - a
    - '010'
columns:
  - name: id
    type: int64
    description: The order's number.
    metadata:
      source: till
    rules:
      - {kind: not_null}
      - {kind: unique, skip_nulls: false}
  - name: channel
    type: string
    rules:
      - {kind: accepted_values, values: [Retail, Wholesale, 'NO', '010']}
      - {kind: required_values, values: [Retail]}
      - {kind: length, min: 2, max: 12}
  - name: city
    type: string
    rules:
      - {kind: reference, dataset: anagrafe/città vecchia, key: code}
      - {kind: pattern, regex: '[A-Z]{2}', match: search}
  - name: amount
    type: number
    unit: EUR
    rules:
      - kind: range
        id: sane_amount
        name: A sane amount
        min: 0
        max: 1000.50
        where: channel <> 'NO'
        tolerance: 1%
        severity: warning
        description: Refunds are rare.
        metadata:
          agreed: 2026
      - {kind: rejected_values, values: [-999]}
      - {kind: distribution, metric: mean, min: 1, max: 500, where: amount > 0, by: [channel]}
      - {kind: distribution, metric: p95, above: 0, below: 900}
      - {kind: drift, metric: sum, max_change: 50%, window: 2, season: 2}
  - name: day
    type: date
  - name: contact
    type: string
    optional: true
    severity: warning
    tags: [pii]
    rules:
      - {kind: pattern, regex: .+@example\.com, severity: warning}
  - name: address
    type: struct
    fields:
      - name: zip
        type: string
        rules:
          - {kind: pattern, regex: '\d{5}'}
  - name: lines
    type: list
    items:
      type: integer
      rules:
        - {kind: range, min: 1}
table:
  - {kind: row_count, min: 1, max: 1000, where: amount > 0, by: [channel]}
  - {kind: no_extra_columns}
  - {kind: unique, columns: [id, day]}
  - {kind: reference, columns: [city], dataset: anagrafe/città vecchia, key: code}
  - {kind: expression, sql: amount < 100 * id + 100, skip_nulls: true}
  - {kind: drift, max_change: 30%}
  - {kind: freshness, max_age: 26h, column: day, severity: warning}
  - kind: freshness
    id: by_seven
    max_age: 12h
    check_at: 0 7 * * *
    timezone: Europe/London
