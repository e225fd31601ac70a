format: 1
name: returns
version: 1
active: false
on_violation: warn
read: {separator: ;, encoding: cp1252, header_row: 2, sheet: Resi, missing: [n/d], decimal: ',', date_format: '%d/%m/%Y', exact_headers: true}
columns:
  - name: a_integer
    type: integer
  - name: a_number
    type: number
  - name: a_string
    type: string
  - name: a_boolean
    type: boolean
  - name: a_date
    type: date
  - name: a_datetime
    type: datetime
  - name: a_time
    type: time
  - name: a_duration
    type: duration
  - name: a_decimal
    type: decimal
  - name: a_binary
    type: binary
  - name: a_list
    type: list
  - name: a_struct
    type: struct
  - name: a_int8
    type: int8
  - name: a_int16
    type: int16
  - name: a_int32
    type: int32
  - name: a_int64
    type: int64
  - name: a_uint8
    type: uint8
  - name: a_uint16
    type: uint16
  - name: a_uint32
    type: uint32
  - name: a_uint64
    type: uint64
  - name: a_float32
    type: float32
  - name: a_float64
    type: float64
