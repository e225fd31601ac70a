"""Our types as Protobuf's, and back."""

from workbench.formats.keywords import is_never_missing
from workbench.rules import Column
from workbench.types import TypeName

KNOWN = "google.protobuf."
WRITTEN: dict[TypeName | None, str] = {
    **dict.fromkeys(("int8", "int16", "int32"), "int32"),
    **dict.fromkeys(("uint8", "uint16", "uint32"), "uint32"),
    **dict.fromkeys(("integer", "int64"), "int64"),
    **dict.fromkeys(("number", "float64"), "double"),
    **dict.fromkeys(("string", "date", "time", "decimal", None), "string"),
    "uint64": "uint64",
    "float32": "float",
    "boolean": "bool",
    "binary": "bytes",
    "datetime": f".{KNOWN}Timestamp",
    "duration": f".{KNOWN}Duration",
}
SCALARS: dict[str, TypeName] = {
    **{f"{kind}{bits}": "integer" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)},
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "string": "string",
    "bytes": "binary",
}
MESSAGES: dict[str, TypeName] = {
    f"{KNOWN}Timestamp": "datetime",
    f"{KNOWN}Duration": "duration",
    **{f"{KNOWN}{name}Value": SCALARS[name.lower()] for name in ("Int32", "Int64", "UInt32", "UInt64")},
    **{f"{KNOWN}{name}Value": SCALARS[name.lower()] for name in ("Float", "Double", "Bool", "String", "Bytes")},
    "google.type.Date": "date",
    "google.type.TimeOfDay": "time",
    "google.type.Decimal": "decimal",
}
"""Well-known messages that hold one value."""


def read_type(spelled: str) -> TypeName | None:
    return SCALARS.get(spelled) or MESSAGES.get(spelled.removeprefix("."))


def is_implicit(column: Column) -> bool:
    """Whether it is written without `optional`, as a scalar that always has a value."""
    is_scalar = not (column.fields or column.items) and WRITTEN.get(column.type) in SCALARS
    return is_scalar and column.name is not None and is_never_missing(column) and not column.optional
