apiVersion: v3.0.2
kind: DataContract
id: returns
name: returns
version: 4.0.0
status: draft
team: []
description:
  purpose: One row for each parcel sent back.
schema:
  - name: returns
    logicalType: object
    physicalType: table
    properties:
      - name: id
        logicalType: integer
        physicalType: INTEGER
        required: true
        quality:
          - name: Is never missing
            type: sql
            query: SELECT COUNT(*) FROM ${table} WHERE "id" IS NULL
            mustBe: 0
            unit: rows
            dimension: completeness
            severity: error
            customProperties:
              - {property: workbenchRuleId, value: has-id}
              - {property: workbenchRuleKind, value: not_null}
              - {property: workbenchRule, value: {kind: not_null, id: has-id}}
              - {property: workbenchDigest, value: cd482e32-093bccd1-0a2ac3d9}
        customProperties:
          - {property: workbenchColumn, value: {type: int32, writtenAs: integer/INTEGER}}
      - name: weight
        logicalType: number
        physicalType: DOUBLE
        quality:
          - name: Usual weight
            type: sql
            query: SELECT QUANTILE_CONT(CASE WHEN NOT isnan("weight") THEN "weight" END, 0.95) FROM ${table}
            mustBeGreaterOrEqualTo: 0.1
            dimension: accuracy
            severity: error
            customProperties:
              - {property: workbenchRuleId, value: weight.distribution}
              - {property: workbenchRuleKind, value: distribution}
              - property: workbenchRule
                value:
                  kind: distribution
                  name: Usual weight
                  metric: p95
                  min: '0.10'
                  below: '30'
              - {property: workbenchDigest, value: b51562fa-396011df-6adb8015}
          - name: Usual weight
            type: sql
            query: SELECT QUANTILE_CONT(CASE WHEN NOT isnan("weight") THEN "weight" END, 0.95) FROM ${table}
            mustBeLessThan: 30
            dimension: accuracy
            severity: error
            customProperties:
              - {property: workbenchRuleId, value: weight.distribution}
              - {property: workbenchRuleKind, value: distribution}
              - property: workbenchRule
                value:
                  kind: distribution
                  name: Usual weight
                  metric: p95
                  min: '0.10'
                  below: '30'
              - {property: workbenchDigest, value: b51562fa-396011df-6adb8015}
        customProperties:
          - property: unit
            value: kg
          - {property: workbenchColumn, value: {optional: true}}
      - name: e-mail
        physicalType: VARCHAR
        tags:
          - pii
        quality:
          - name: Has a length of at most 80, where id > 0, but for 1% of rows
            type: sql
            query: SELECT COALESCE(100.0 * COUNT(CASE WHEN length("e-mail") > 80 THEN 1 END) / NULLIF(COUNT(*), 0), 0) FROM ${table} WHERE ("id" > 0)
            mustBeLessOrEqualTo: 1
            unit: percent
            dimension: conformity
            severity: error
            customProperties:
              - {property: workbenchRuleId, value: e-mail.length}
              - {property: workbenchRuleKind, value: length}
              - {property: workbenchRule, value: {kind: length, where: id > 0, tolerance: 1%, max: 80}}
              - {property: workbenchDigest, value: 54558f0a-1470e3bf-d07f16c3}
        customProperties:
          - {property: workbenchColumn, value: {severity: warning, type: any, writtenAs: /VARCHAR}}
      - name: lines
        logicalType: array
        physicalType: ARRAY
        items:
          logicalType: object
          physicalType: STRUCT
          properties:
            - name: count
              logicalType: integer
              physicalType: BIGINT
              logicalTypeOptions:
                minimum: 1
        quality:
          - name: Is at least 1
            type: sql
            query: SELECT COUNT(*) FROM ${table} WHERE "lines" IS NOT NULL AND (len(list_filter("lines", item1 -> item1 IS NOT NULL AND (item1."count" < 1))) > 0)
            mustBe: 0
            unit: rows
            dimension: accuracy
            severity: error
            customProperties:
              - {property: workbenchRuleId, value: 'lines[].count.range'}
              - {property: workbenchRuleKind, value: range}
              - {property: workbenchRule, value: {kind: range, min: '1'}}
              - {property: workbenchBelow, value: [null, count]}
              - {property: workbenchDigest, value: 9b049d95-093bccd1-a0862fe3}
    quality:
      - name: The last update is at most 26h old
        type: custom
        engine: contract-workbench
        implementation:
          kind: freshness
          max_age: 26h
        dimension: timeliness
        severity: warning
        customProperties:
          - {property: workbenchRuleId, value: freshness}
          - {property: workbenchRuleKind, value: freshness}
          - {property: workbenchRule, value: {kind: freshness, severity: warning, max_age: 26h}}
          - {property: workbenchDigest, value: 45f34c28-e10808d4-f47c53d1}
    customProperties:
      - property: id
        value: returns
slaProperties:
  - property: latency
    value: 26
    unit: h
customProperties:
  - property: team
    value:
      name: logistics
  - property: workbenchContract
    value:
      timezone: Europe/Rome
      on_violation: quarantine
      read:
        decimal: ','
      numbered: true
      carriedStatus: draft
  - property: workbenchRestore
    value:
      - carried: apiVersion
        digest: caf7b133
        value: v3.1.0
      - carried: team
        digest: 4f53cda1
        value:
          name: logistics
      - carried: object
        digest: be2e5c78
        value:
          id: returns
      - carried: customProperties
        digest: c6265725
