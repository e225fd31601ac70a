"""Avro schemas, both ways."""

from typing import Any

from workbench.formats.base import Imported, Notes, Request
from workbench.formats.keywords import is_never_missing
from workbench.formats.loose import Node, filled, listed, mapping, mappings, text, texts, without
from workbench.formats.producers import (
    NOTE,
    Field,
    Names,
    Reading,
    as_json,
    carried_by,
    column_note,
    contract_note,
    not_null_places,
    shape_of,
    type_name,
    unenforced,
)
from workbench.rules import Column, ContractModel
from workbench.rules.fields import free_form
from workbench.types import ITEMS, ColumnPath, TypeName, path_text

_WRITTEN: dict[TypeName | None, Any] = {
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16"), "int"),
    **dict.fromkeys(("integer", "int64", "uint32", "uint64", "duration"), "long"),
    **dict.fromkeys(("number", "float64"), "double"),
    "float32": "float",
    "string": "string",
    "boolean": "boolean",
    "binary": "bytes",
    "date": {"type": "int", "logicalType": "date"},
    "datetime": {"type": "long", "logicalType": "timestamp-micros"},
    "time": {"type": "long", "logicalType": "time-micros"},
    "decimal": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 12},
    None: ["boolean", "long", "double", "string"],
}
_NOTES: dict[TypeName | None, str] = {
    "uint64": "a long holds only the lower half of uint64",
    "duration": "a duration is written as a long, in microseconds",
    "decimal": "a decimal is written with 38 digits, 12 of them after the point",
    None: "its type is open, and is written as a union of boolean, long, double and string",
}
_PRIMITIVES: dict[str, TypeName] = {
    "boolean": "boolean",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "string": "string",
    "enum": "string",
    "bytes": "binary",
    "fixed": "binary",
}
_LOGICAL: dict[str, TypeName] = {
    "date": "date",
    "decimal": "decimal",
    "uuid": "string",
    **{f"time-{unit}": "time" for unit in ("millis", "micros")},
    **{f"{zone}timestamp-{unit}": "datetime" for zone in ("", "local-") for unit in ("millis", "micros", "nanos")},
}


def write(contract: ContractModel) -> tuple[str, list[str]]:
    writer, carried = _Writer(), carried_by(contract, "avro")
    record = writer.record(text(carried.get("name")) or type_name(contract.name), (), contract.columns)
    head = {"type": "record", "name": record["name"]} | without(carried, "name", "type", "fields", "doc")
    document = head | filled({"doc": contract.description}) | {NOTE: contract_note(contract)} | record
    return as_json(document), writer.notes.lines() + unenforced(contract, "Avro", writer.enforced)


class _Writer:
    def __init__(self) -> None:
        self._names = Names()
        self._names.for_all([*_PRIMITIVES, "null", "record", "array", "map"])
        self._defined: dict[str, Node] = {}
        self.notes = Notes()
        self.enforced: list[tuple[ColumnPath, int]] = []

    def record(self, name: str, path: ColumnPath, columns: Any) -> Node:
        record = {"type": "record", "name": self._names.make(name)}
        names = Names().for_all([column.name for column in columns])
        return record | {"fields": [self.field(n, (*path, c.name), c) for n, c in zip(names, columns, strict=True)]}

    def field(self, name: str, path: ColumnPath, column: Column) -> Node:
        if name != column.name:
            self.notes.add(path_text(path), f"written as {name}, because Avro's names are letters, digits and _")
        schema, carried = self._schema(path, column), carried_by(column, "avro")
        default = {"default": None} if listed(schema)[0] == "null" else {}
        # A carried default suits only the type that it came with.
        is_as_imported = schema == carried.get("type")
        rest = without(carried, "type", "record", *([] if is_as_imported else ["default"]))
        default = {} if is_as_imported else default
        head = {"name": name, "type": schema} | filled({"doc": column.description})
        return head | default | without(rest, *head) | {NOTE: column_note(column, name)}

    def _schema(self, path: ColumnPath, column: Column) -> Any:
        shape, is_required = shape_of(column), is_never_missing(column) and not column.optional
        if is_required:
            self.enforced += not_null_places(path, column)
        if (carried := self._carried_schema(column, is_required=is_required)) is not None:
            return carried
        if shape == "struct":
            name = text(carried_by(column, "avro").get("record")) or type_name(path_text(path))
            schema = self.record(name, path, column.fields)
        elif shape == "list":
            items = column.items or Column()
            schema = {"type": "array", "items": self._schema((*path, ITEMS), items)}
            schema |= filled({"doc": items.description}) | {NOTE: column.items and column_note(items, None)}
        else:
            schema = _WRITTEN[shape]
            if shape in _NOTES:
                self.notes.add(path_text(path), _NOTES[shape])
        return schema if is_required else ["null", *listed(schema)]

    def _carried_schema(self, column: Column, *, is_required: bool) -> Any:
        """The type that it was imported with, such as an enum or an int, for as long as that says the same."""
        schema = carried_by(column, "avro").get("type")
        if not schema or column.fields or column.items:
            return None
        reader = _Reader(Reading(Request(), "avro"))
        reader.learn(schema, "")
        defined, reader.named = reader.named, reader.named | self._defined
        found = reader.typed(Field(None), schema, (), ())
        stated = {rule["kind"]: rule.get("values") for rule in found.rules}
        lists = [list(rule.given().get("values", ())) for rule in column.rules if rule.kind == "accepted_values"]
        is_same = found.type == column.type and ("not_null" in stated) == is_required and not reader.is_incomplete
        if not is_same or ("accepted_values" in stated and stated["accepted_values"] not in lists):
            return None
        if not all(self._names.claim(name.rpartition(".")[2]) for name in defined):
            return None
        self._defined |= defined
        return schema


def read(parsed: Any, request: Request) -> Imported:
    document, reading = free_form(parsed), Reading(request, "avro")
    reader = _Reader(reading)
    reader.learn(document, "")
    records = [each for each in mappings(listed(document)) if each.get("type") == "record"]
    record = records[
        request.pick([text(each.get("name")) or "" for each in records], "record") if len(records) > 1 else 0
    ]
    root = reader.typed(Field((text(record.get("name")) or "").rpartition(".")[2]), record, (), ())
    root.description, root.note, root.rules = text(record.get("doc")), _note(record), []
    root.carried = without(record, "type", "doc", "fields") | {"name": root.name}
    if "." in (full := text(record.get("name")) or ""):
        root.carried["namespace"] = full.rpartition(".")[0]
    return Imported(reading.contract(root, _restated), "avro")


def _restated(column: Column) -> Field:
    return _Reader(Reading(Request(), "avro")).field(_Writer().field("x", ("x",), column), (), ())


def _note(node: Node) -> Node | None:
    return node[NOTE] if isinstance(node.get(NOTE), dict) else None


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.named: dict[str, Node] = {}
        self.is_incomplete = False

    def learn(self, schema: Any, namespace: str) -> None:
        """Note the named types, which may be used again by name."""
        for each in mappings(listed(schema)):
            inner = text(each.get("namespace")) or namespace
            if each.get("type") in ("record", "enum", "fixed") and (name := text(each.get("name"))):
                self.named[name if "." in name or not inner else f"{inner}.{name}"] = each
                inner = name.rpartition(".")[0] or inner
            for part in (each.get("type"), each.get("items"), each.get("values"), each.get("fields")):
                self.learn(part, inner)

    def _resolved(self, schema: Any) -> Node:
        if isinstance(schema, dict):
            return self._resolved(schema["type"]) if isinstance(schema.get("type"), dict) else schema
        name = text(schema) or ""
        if name in _PRIMITIVES:
            return {"type": name}
        by_last_part = (each for full, each in self.named.items() if full.rpartition(".")[2] == name.rpartition(".")[2])
        return self.named.get(name) or next(by_last_part, {"type": name})

    def field(self, node: Node, parent: ColumnPath, around: tuple[int, ...]) -> Field:
        name = text(node.get("name"))
        if name is None or "type" not in node:
            raise self._reading.request.refusal(
                f"a field of {path_text(parent) or 'the record'} has no name or no type; add it"
            )
        found = self.typed(
            Field(name, description=text(node.get("doc")), note=_note(node)), node["type"], (*parent, name), around
        )
        found.carried |= without(node, "name", "type", "doc", NOTE)
        if node.get("default") is not None and not (found.fields or found.items):
            found.carried["type"] = node["type"]
        elif "type" not in found.carried and node.get("default") is None:
            found.carried.pop("default", None)
        return found

    def typed(self, found: Field, schema: Any, path: ColumnPath, around: tuple[int, ...]) -> Field:
        self._reading.count()
        if not self.named:
            self.learn(schema, "")
        branches = [each for each in listed(schema) if each not in (None, "null", {"type": "null"})]
        if branches and len(branches) == len(listed(schema)):
            found.rules.append({"kind": "not_null"})
        node = self._resolved(branches[0]) if len(branches) == 1 else {}
        sort = text(node.get("type"))
        if sort == "record":
            self._record(found, node, path, around)
        elif sort == "array":
            found.type, is_ours = "list", NOTE in node
            if (not is_ours or _note(node) is not None) and self._reading.may_enter(path, None, ()):
                items = Field(None, description=text(node.get("doc")), note=_note(node))
                found.items = self.typed(items, node.get("items"), (*path, ITEMS), around)
        else:
            self._scalar(found, schema, branches, path)
        return found

    def _record(self, found: Field, node: Node, path: ColumnPath, around: tuple[int, ...]) -> None:
        if not isinstance(node.get("fields"), list):
            raise self._reading.request.refusal(f"the record {text(node.get('name'))} has no list of fields; add one")
        found.type, found.carried = (
            "struct",
            filled({"record": (text(node.get("name")) or "").rpartition(".")[2] or None}),
        )
        if self._reading.may_enter(path, id(node), around):
            found.fields = [self.field(mapping(each), path, (*around, id(node))) for each in node["fields"]]

    def _scalar(self, found: Field, schema: Any, branches: list[Any], path: ColumnPath) -> None:
        nodes = [self._resolved(each) for each in branches]
        types = {
            _LOGICAL.get(text(n.get("logicalType")) or "") or _PRIMITIVES.get(text(n.get("type")) or "") for n in nodes
        }
        found.type = "number" if types == {"integer", "number"} else next(iter(types)) if len(types) == 1 else None
        known = [text(node.get("type")) in (*_PRIMITIVES, "map", "array", "record") for node in nodes]
        self.is_incomplete |= not all(known) or any(
            isinstance(n.get("values"), str) and n["values"] not in _PRIMITIVES for n in nodes
        )
        if found.type is None and branches != _WRITTEN[None]:
            self._reading.skip(
                path, f"the type {' or '.join(text(node.get('type')) or '?' for node in nodes) or 'null'}"
            )
        if len(nodes) == 1 and nodes[0].get("type") == "enum":
            found.rules.append({"kind": "accepted_values", "values": texts(nodes[0].get("symbols"))})
        if schema not in (_WRITTEN.get(found.type), ["null", _WRITTEN.get(found.type)]):
            found.carried["type"] = schema
