"""What a quality item means, from ODCS's words alone."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from workbench.formats.loose import Node, listed, mapping, number, text, texts, word, written
from workbench.formats.odcs.checks import LIMITS
from workbench.formats.odcs.marks import ENGINE, OPERATORS, custom
from workbench.formats.odcs.queries import Counted, recognise
from workbench.formats.odcs.standard import metric_of
from workbench.formats.odcs.table import Table
from workbench.formats.sql_text import column_sql, pattern_fields, quoted
from workbench.types import ITEMS, ColumnPath

Drafts: TypeAlias = list[tuple[ColumnPath, Node]]
"""The fields of rules, each with its place."""

_WARNINGS = ("info", "warning", "warn", "low", "minor", "trivial")
_HAIR = Fraction(1, 10**10)  # Of a percent: less than one row in any table.


@dataclass(frozen=True)
class Meaning:
    drafts: Drafts
    approximation: str | None = None


def severity_of(node: Node, default: str = "error") -> str:
    return "warning" if word(node.get("severity")) in _WARNINGS else "error" if word(node.get("severity")) else default


def tabularia_kind(item: Node) -> str | None:
    return text(custom(item, "tabulariaRuleKind"))


def limits_of(item: Node) -> dict[str, Fraction] | None:
    """An item's operators as `min`, `max`, `above` and `below`; None where they make no interval."""
    fields = {operator: (field,) for field, operator in LIMITS.items()} | {"mustBe": ("min", "max")}
    limits: dict[str, Fraction] = {}
    for operator in (each for each in OPERATORS if item.get(each) is not None):
        given = item[operator]
        if operator == "mustBeBetween" and len(listed(given)) == 2:
            # The standard leaves the ends out. Tabularia writes its inclusive bounds so.
            found = dict(zip(("min", "max") if tabularia_kind(item) else ("above", "below"), given, strict=True))
        elif operator == "mustNotBe" and number(given) == 0 and metric_of(item) == "rowCount":
            found = {"above": 0}
        else:
            found = dict.fromkeys(fields.get(operator, ()), given)
        bounds = {field: bound for field, each in found.items() if (bound := number(each)) is not None}
        if not found or len(bounds) < len(found):
            return None
        limits |= bounds
    return limits


def count_bounds(limits: dict[str, Fraction]) -> Node:
    lows = [math.ceil(v) if key == "min" else math.floor(v) + 1 for key, v in limits.items() if key in ("min", "above")]
    highs = [
        math.floor(v) if key == "max" else math.ceil(v) - 1 for key, v in limits.items() if key in ("max", "below")
    ]
    return {"min": max(0, *lows) if lows else None, "max": min(highs, default=None)}


def tolerance_in(limits: dict[str, Fraction]) -> str | None:
    """From limits on a percentage."""
    if limits.get("min", 0) > 0 or limits.get("above", -1) >= 0 or not limits.keys() & {"max", "below"}:
        return None
    return f"{written(min(limits.get('max', Fraction(100)), limits.get('below', 101) - _HAIR))}%"


def meaning_of(item: Node, path: ColumnPath, table: Table) -> Meaning | None:
    sort = word(item.get("type"))
    if sort == "custom":
        is_ours = item.get("engine") == ENGINE and isinstance(item.get("implementation"), dict)
        return Meaning([(path, item["implementation"])]) if is_ours else None
    if sort == "text":
        said = re.fullmatch(
            r"Every non-null .*? regular expression (.+) in full\.", text(item.get("description")) or "", re.S
        )
        is_pattern = said and tabularia_kind(item) == "pattern"
        return Meaning([(path, {"kind": "pattern", "regex": said[1]})]) if said and is_pattern else None
    limits = limits_of(item)
    if limits is None:
        return None
    if sort == "sql" or (not sort and "query" in item):
        query = text(item.get("query")) or ""
        if path and ITEMS not in path:
            query = re.sub(r"""["`]?\$?\{(?:column|property|field)\}["`]?""", lambda _: column_sql(path), query)
        counted = recognise(query, table.properties)
        return _judged([counted], limits, is_percent=counted.is_percent) if counted and limits else None
    counts = _library(item, path, table)
    is_percent = word(item.get("unit")) in ("percent", "percentage", "%")
    if not counts or (not limits and metric_of(item) == "rowCount"):
        return None
    return _judged(counts, limits or {"max": Fraction()}, is_percent=is_percent)


def _judged(counts: list[Counted], limits: dict[str, Fraction], *, is_percent: bool) -> Meaning | None:
    bounds, first = count_bounds(limits), counts[0]
    drafts = [(each.path, each.rule) for each in counts]
    if first.condition == "":
        return None if is_percent else Meaning([((), {"kind": "row_count"} | bounds)])
    if limits.get("max") == 0 or (not is_percent and bounds["max"] == 0):
        return Meaning(drafts)
    if is_percent:
        if (tolerance := tolerance_in(limits)) is None or len(counts) > 1:
            return None
        doubt = "every row of a duplicate group counts towards the percentage" if first.of_groups else None
        return Meaning([(first.path, first.rule | {"tolerance": tolerance})], doubt)
    if first.condition is None:
        return None
    # A tolerance is a share, so a limit on a number of rows is a count of the rows that violate.
    where = " OR ".join(f"({each.condition})" for each in counts) if len(counts) > 1 else first.condition
    return Meaning([((), {"kind": "row_count", "where": where} | bounds)])


def _library(item: Node, path: ColumnPath, table: Table) -> list[Counted]:
    metric, arguments = metric_of(item), item | mapping(item.get("arguments"))
    if metric == "rowCount":
        return [Counted((), {}, "")]
    if metric == "duplicateValues":
        rule: Node = {"kind": "unique", "skip_nulls": not tabularia_kind(item)}
        columns = [table.column_named(name) for name in texts(arguments.get("properties"))]
        return [Counted(path, rule if path else rule | {"columns": columns}, None, of_groups=True)]
    if not path:
        return []
    column, is_text = column_sql(path), table.types[path] == "string"

    def counted(rule: Node, condition: str) -> Counted:
        return Counted(path, rule, None if len(path) > 1 else condition)

    def among(values: list[str]) -> str:
        return f"IN ({', '.join(v if not is_text and number(v) is not None else quoted(v) for v in values) or 'NULL'})"

    counts = []
    if metric in ("nullValues", "missingValues"):
        counts.append(counted({"kind": "not_null"}, f"{column} IS NULL"))
    if metric == "missingValues" and (values := texts(arguments.get("missingValues"))):
        counts.append(counted({"kind": "rejected_values", "values": values}, f"{column} {among(values)}"))
    if metric == "invalidValues" and isinstance(arguments.get("validValues"), list):
        values = texts(arguments["validValues"])
        counts.append(counted({"kind": "accepted_values", "values": values}, f"{column} NOT {among(values)}"))
    if metric == "invalidValues" and (pattern := text(arguments.get("pattern"))):
        counts.append(counted(dict(pattern_fields(pattern)), f"NOT (CAST({column} AS VARCHAR) ~ {quoted(pattern)})"))
    return counts
