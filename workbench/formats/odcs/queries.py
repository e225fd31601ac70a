"""Recognising the count queries that we and Tabularia export. It is done on the text, and nothing is run."""

import re
from collections.abc import Container
from dataclasses import dataclass

from workbench.errors import Unevaluable
from workbench.formats.loose import Node
from workbench.formats.sql_text import is_balanced, pattern_fields
from workbench.rules.sql import Condition
from workbench.types import ColumnPath

_LONGEST = 2_000_000
_TEXT = r"'(?:[^']|'')*+'"
_NAME = r'(?:"(?:[^"]|"")*+"|[A-Za-z_]\w*+)'
_COLUMN = rf"{_NAME}(?:\.{_NAME})*+"
_NUMBER = r"-?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_VALUE = rf"(?:(?:DATE |TIME |TIMESTAMP )?{_TEXT}|{_NUMBER}|TRUE|FALSE)"
_TABLE = r"\$?\{(?:table|object|model)\}"
_QUOTED = re.compile(rf'{_TEXT}|"(?:[^"]|"")*+"')
_WHERE = r"(?: WHERE (?P<where>.+))?"
_SHARE = r"COALESCE\(100\.0 \* COUNT\(CASE WHEN (?P<violation>.+) THEN 1 END\) / NULLIF\(COUNT\(\*\), 0\), 0\)"
_COPIES = (
    r"\(SELECT (?P<skips>CASE WHEN .+? THEN )?COUNT\(\*\) OVER \(PARTITION BY (?P<keys>[^()]+)\)(?: END)? AS copies "
    rf"FROM {_TABLE}{_WHERE}\) AS counted"
)
_GROUPS = rf"\(SELECT [^()]+ FROM {_TABLE} GROUP BY (?P<keys>[^()]+) HAVING COUNT\(\*\) > 1\)(?: AS)?(?: \w+)?"
# What we write around a column or a text so that DuckDB means what we do.
_WRAPPERS = (
    (rf"CASE WHEN NOT isnan\(({_COLUMN})\) THEN \1 END", r"\1"),
    (rf"CAST\(({_COLUMN}) AS HUGEINT\)", r"\1"),
    (rf"CAST\(({_NUMBER}) AS FLOAT\)", r"\1"),
    (r"CAST\(('-?inf') AS DOUBLE\)", r"\1"),
)


@dataclass(frozen=True)
class Counted:
    """A query that counts rows, or gives their percentage."""

    path: ColumnPath
    rule: Node
    """The rule that holds when it counts none."""
    condition: str | None
    """The rows that it counts, where one row alone decides that."""
    is_percent: bool = False
    of_groups: bool = False


def recognise(query: str, columns: Container[ColumnPath]) -> Counted | None:
    if len(query) > _LONGEST:
        return None
    sql = re.sub(rf"({_QUOTED.pattern})|\s+", lambda found: found[1] or " ", query).strip(" ;")
    if "--" in _hidden(sql) or "/*" in _hidden(sql):
        return None
    for wrapper, bare in _WRAPPERS:
        sql = re.sub(wrapper, bare, sql)
    sql = re.sub(rf"\(({_TEXT}(?: \|\| {_TEXT})++)\)", lambda found: found[1].replace("{' || '", "{"), sql)
    if found := _match(rf"SELECT COUNT\(\*\) FROM {_COPIES} WHERE copies > 1", sql):
        return _duplicates(found, columns)
    if (found := _match(rf"SELECT {_SHARE} FROM {_COPIES}", sql)) and found["violation"] == "copies > 1":
        return _duplicates(found, columns, is_percent=True)
    if found := _match(rf"SELECT COUNT\(\*\) FROM {_GROUPS}", sql):
        return _duplicates(found, columns, of_groups=True)
    if found := _match(rf"SELECT {_SHARE} FROM {_TABLE}{_WHERE}", sql):
        return _violations(found["violation"], found.get("where"), columns, is_percent=True)
    if found := _match(rf"SELECT COUNT\((?:\*|1)\)(?: AS \w+)? FROM {_TABLE}{_WHERE}", sql):
        if "where" not in found:
            return Counted((), {"kind": "row_count", "max": 0}, "")
        first, *rest = _split(found["where"], "AND") if len(_split(found["where"], "OR")) == 1 else [found["where"]]
        if len(rest) == 1 and _bare(first) != first:
            return _violations(rest[0], first, columns)
        return _violations(found["where"], None, columns)
    return None


def _hidden(sql: str) -> str:
    """With what is in quotes blanked out, at the same length."""
    return _QUOTED.sub(lambda found: found[0][0] + "_" * (len(found[0]) - 2) + found[0][0], sql)


def _match(pattern: str, sql: str) -> dict[str, str] | None:
    found = re.fullmatch(pattern, _hidden(sql), re.IGNORECASE)
    return found and {name: sql[slice(*found.span(name))] for name, part in found.groupdict().items() if part}


def _bare(sql: str) -> str:
    while sql.startswith("(") and sql.endswith(")") and is_balanced(_hidden(sql)[1:-1]):
        sql = sql[1:-1].strip()
    return sql


def _split(sql: str, word: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for token in re.finditer(rf"[()]|\bCASE\b|\bEND\b| {word} ", _hidden(sql), re.IGNORECASE):
        if token[0][0] != " ":
            depth += 1 if token[0].upper() in ("(", "CASE") else -1
        elif not depth:
            parts.append(sql[start : token.start()])
            start = token.end()
    return [*parts, sql[start:]]


def _path(column: str) -> ColumnPath:
    return tuple(each[1:-1].replace('""', '"') if each[0] == '"' else each for each in re.findall(_NAME, column))


def _value(literal: str) -> str:
    if literal.endswith("'"):
        return literal[literal.index("'") + 1 : -1].replace("''", "'")
    return literal.lower() if literal.isalpha() else literal


def _is_ours(*conditions: str | None) -> bool:
    try:
        for each in filter(None, conditions):
            Condition(each)
    except Unevaluable:
        return False
    return True


def _duplicates(found: dict[str, str], columns: Container[ColumnPath], **how: bool) -> Counted | None:
    where = found.get("where")
    if not re.fullmatch(rf"{_NAME}(?:, ?{_NAME})*", found["keys"]) or not _is_ours(where):
        return None
    keys = _path(found["keys"])
    path = keys if len(keys) == 1 and keys in columns else ()
    rule = {"kind": "unique", "skip_nulls": "skips" in found, "where": where and _bare(where)}
    return Counted(path, rule if path else rule | {"columns": list(keys)}, None, **how)


def _violations(violation: str, where: str | None, columns: Container[ColumnPath], **how: bool) -> Counted | None:
    violation, where = _bare(violation), where and _bare(where)
    path, rule = _value_rule(violation) or ((), {})
    condition = re.sub(rf"isnan\(({_COLUMN})\)", r"(\1 IS NULL)", violation)
    if len(path) != 1 or path not in columns:
        found = _match(r"NOT COALESCE\((?P<sql>\(.+\)), (?P<unknown>TRUE|FALSE)\)", condition)
        if found and _bare(found["sql"]) != found["sql"]:
            path, rule = (), {"sql": _bare(found["sql"]), "skip_nulls": found["unknown"].upper() == "TRUE"}
        else:
            path, rule = (), {"sql": f"NOT ({condition})", "skip_nulls": True}
        rule["kind"] = "expression"
    if not _is_ours(rule.get("sql"), where):
        return None
    return Counted(path, rule | {"where": where}, f"({where}) AND ({condition})" if where else condition, **how)


def _value_rule(violation: str) -> tuple[ColumnPath, Node] | None:
    if found := _match(rf"(?P<a>{_COLUMN}) IS NULL(?: OR isnan\((?P<b>{_COLUMN})\))?", violation):
        return (_path(found["a"]), {"kind": "not_null"}) if found.get("b", found["a"]) == found["a"] else None
    *guards, test = [violation] if len(_split(violation, "OR")) > 1 else _split(violation, "AND")
    found_rule = _test(_bare(test))
    for guard in guards:
        found = _match(rf"(?P<a>{_COLUMN}) IS NOT NULL|NOT isnan\((?P<b>{_COLUMN})\)", guard)
        if not found or not found_rule or _path(found.get("a") or found["b"]) != found_rule[0]:
            return None
    return found_rule


def _test(test: str) -> tuple[ColumnPath, Node] | None:
    if found := _match(rf"(?P<a>{_COLUMN}) (?P<negated>NOT )?IN \((?P<values>{_VALUE}(?:, ?{_VALUE})*+)\)", test):
        values = [_value(each) for each in re.findall(_VALUE, found["values"], re.IGNORECASE)]
        return _path(found["a"]), {
            "kind": "accepted_values" if "negated" in found else "rejected_values",
            "values": values,
        }
    cast = rf"(?:CAST\()?(?P<a>{_COLUMN})(?: AS VARCHAR\))?"
    if found := _match(rf"NOT regexp_matches\({cast}, (?P<regex>{_TEXT})\)", test):
        return _path(found["a"]), pattern_fields(_value(found["regex"]))
    subjects, bounds = set(), {}
    for side in _split(test, "OR"):
        found = _match(rf"(?:length\((?P<b>{_COLUMN})\)|(?P<a>{_COLUMN})) ?(?P<sign>[<>]) ?(?P<bound>{_VALUE})", side)
        if not found or (field := "min" if found["sign"] == "<" else "max") in bounds:
            return None
        subjects.add((_path(found.get("a") or found["b"]), "range" if "a" in found else "length"))
        bounds[field] = _value(found["bound"])
    path, kind = subjects.pop()
    return None if subjects else (path, {"kind": kind} | bounds)
