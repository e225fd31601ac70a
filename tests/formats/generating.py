"""Seeded contracts and tables for the property tests."""

from contextlib import suppress
from datetime import date, datetime

import polars as pl

import workbench as wb
from workbench.types import TYPE_NAMES

AWKWARD = [
    "a", "b", "a b", "a_b", "aB", "on", "null", "2024", "1.10", "é", "日本", 'q"t', "it's", "x.y", "{table}", "${X}",
    "message", "unit", "a\\b", "# c", "a: b", " pad ", "two\nlines", "-", "~", "😀", "*/", "010", "1e3", "NO",
]  # fmt: skip
BOUNDS = {
    "number": ["-1", "0", "0.10", "1e3", "9007199254740993", "inf"],
    "date": ["1999-12-31", "2020-01-01", "2020-06-01T12:30:00+02:00"],
    "time": ["08:00", "12:30:00"],
    "duration": ["45m", "1.5d"],
}
CONDITIONS = [
    "a > 0",
    "a / b < 2 OR \"a b\" = 'it''s'",
    "a IN (1, 2) -- few",
    "SELECT 1",
    "a LIKE '%{table}%'",
    "((",
    "a\n> b",
]


def _some(random, **choices):
    return {key: random.choice(values) for key, values in choices.items() if random.random() < 0.3}


def _metadata(random):
    values = [1, 1.5, "1.5", None, True, "yes", date(2020, 1, 2), [1, {"k": []}], {}, 1e-7, *AWKWARD]
    return {random.choice([*AWKWARD, "unchecked"]): random.choice(values) for _ in range(2)}


def _any_rule(random, *, on_table):
    bounds = sorted(random.sample(range(len(pool := random.choice(list(BOUNDS.values())))), 2))
    limits = random.choice(
        [{"min": pool[bounds[0]]}, {"max": pool[bounds[1]]}, {"min": pool[bounds[0]], "max": pool[bounds[1]]}]
    )
    counts = random.choice([{"min": 1}, {"max": 0}, {"min": 2, "max": 9}])
    values = random.sample(random.choice([AWKWARD, *BOUNDS.values(), ["true", "false"]]), random.randint(0, 2))
    rows, keys = _some(random, tolerance=["1%", 0.125, 1], where=CONDITIONS), random.sample(AWKWARD, 2)
    groups = _some(random, where=CONDITIONS, by=[keys])
    column_rules = [
        {"kind": "not_null", **rows},
        {"kind": "unique", **rows, **_some(random, skip_nulls=[False])},
        {"kind": random.choice(["accepted_values", "rejected_values"]), "values": values, **rows},
        {"kind": "required_values", "values": values},
        {"kind": "range", **limits, **rows},
        {"kind": "length", **counts, **rows},
        {
            "kind": "pattern",
            "regex": random.choice([r"\d+", "a|b", "^(?:a)$", "(", "", *AWKWARD]),
            **_some(random, match=["search"]),
        },
        {"kind": "reference", "dataset": random.choice(AWKWARD), "key": keys[0], **rows},
        {
            "kind": "distribution",
            "metric": random.choice(["mean", "p95", "null_share"]),
            "above": "0.10",
            **_some(random, max=[7]),
            **groups,
        },
        {"kind": "drift", "metric": "mean", "max_change": "150%"},
    ]
    table_rules = [
        {"kind": "row_count", **counts, **groups},
        {"kind": "unique", **_some(random, columns=[keys]), **rows},
        {"kind": "reference", "columns": ["a", "b"], "dataset": "other", "key": random.choice([keys, ["a", "b"]])},
        {"kind": "expression", "sql": random.choice(CONDITIONS), **_some(random, skip_nulls=[True]), **rows},
        {
            "kind": "freshness",
            "max_age": random.choice(["26h", "PT45M", "1.5d", "0.5s"]),
            **_some(random, column=AWKWARD, check_at=["0 9 * * *"]),
        },
        {"kind": "no_extra_columns"},
    ]
    labels = _some(
        random, severity=["warning"], name=["", *AWKWARD], description=["", *AWKWARD], metadata=[_metadata(random)]
    )
    return random.choice(table_rules if on_table else column_rules) | labels | _some(random, id=[f"r{random.random()}"])


def _any_columns(random, depth):
    return [
        _any_column(random, depth) | {"name": name} for name in random.sample(AWKWARD, random.randint(0, 4 - depth))
    ]


def _any_column(random, depth):
    column = _some(random, optional=[True], severity=["warning"], description=["", *AWKWARD], unit=AWKWARD)
    column |= _some(random, tags=[["pii"], ["restricted", "1"]], metadata=[_metadata(random)])
    column |= {"type": random.choice([None, "struct", "list", "string", "integer", "number", *TYPE_NAMES])}
    if depth < 3 and column["type"] in ("struct", None) and random.random() < 0.6:
        column["fields"] = _any_columns(random, depth + 1)
    elif depth < 3 and column["type"] in ("list", None) and random.random() < 0.7:
        column["items"] = _any_column(random, depth + 1)
    return column | {"rules": [_any_rule(random, on_table=False) for _ in range(random.randint(0, 3))]}


def any_contract(random):
    """With every key and kind, and the names and values that trip formats up. Its rules need not make sense."""
    head = _some(
        random, version=[1, 12], description=["", *AWKWARD], owner=["", *AWKWARD], tags=[["a", "1"]], active=[False]
    )
    head |= _some(random, timezone=["Europe/Rome"], on_violation=["quarantine"], min_pass_rate=[0.5], watermark=AWKWARD)
    head |= _some(random, read=[{"separator": ";", "missing": ["NA", "0"]}], metadata=[_metadata(random)])
    table = [_any_rule(random, on_table=True) for _ in range(random.randint(0, 4))]
    return wb.Contract(name=random.choice(AWKWARD), columns=_any_columns(random, 0), table=table, **head)


DOMAINS = {
    "n": {pl.Int64: [0, 1, 2, 3], pl.Int32: [0, 1, 2, 3], pl.Float64: [0.0, 1.0, 1.5, 3.0, float("nan")]},
    "s": {pl.String: ["a", "b", "ab", ""]},
    "t": {pl.Datetime("us", "UTC"): [datetime(2026, 1, day, hour) for day in (1, 2) for hour in (0, 23)]},
}
_TYPES = {"n": [None, "integer", "number", "int32", "int64"], "s": [None, "string"], "t": [None, "datetime"]}
_SMALL = {
    "n": [0, 1, 2, 3, "1.5"],
    "s": ["a", "b", "ab"],
    "t": ["2026-01-01", "2026-01-02", "2026-01-01T23:00", "2026-01-02T00:00Z"],
}


def _choices(kind, name):
    """For a small rule: each field's possible values."""
    small = _SMALL.get(name, [])
    lists = [small[:1], small[:2], small[1:], small, [*small[:2], "x"]]
    where = {"where": [None, None, None, "n > 1", "s = 'a'", "gone > 0"]}
    rows, counts = where | {"tolerance": [None, None, "25%", "50%"]}, {"min": [None, 1, 2], "max": [None, 1, 3]}
    return {
        "not_null": rows,
        "unique": rows
        | {"skip_nulls": [True, False]}
        | ({} if name else {"columns": [["n", "s"], ["s", "n"], ["n"], None]}),
        "accepted_values": rows | {"values": lists},
        "rejected_values": rows | {"values": lists},
        "required_values": {"values": lists},
        "range": rows | {"min": [None, *small], "max": [None, *small]},
        "length": rows | counts,
        "pattern": rows | {"regex": ["a", "a.*"], "match": ["full", "search"]},
        "distribution": where
        | {"metric": ["mean", "max"], "min": [None, 1, 2], "below": [None, 2, 3], "by": [None, None, ["s"]]},
        "row_count": where | counts | {"by": [None, None, ["s"]]},
        "expression": rows | {"sql": ["n > 0", "n > 0 OR s = 'a'"], "skip_nulls": [True, False]},
        "freshness": {"max_age": ["2h", "1d", "PT30H"], "column": ["t"]},
        "no_extra_columns": {},
    }[kind] | {"severity": ["error", "error", "error", "warning"]}


_KINDS = {
    "n": ["not_null", "unique", "accepted_values", "rejected_values", "required_values", "range", "distribution"],
    "s": ["not_null", "unique", "accepted_values", "length", "pattern"],
    "t": ["not_null", "range"],
    None: ["row_count", "unique", "expression", "freshness", "no_extra_columns"],
}


def _small_rule(random, name):
    kind = random.choice(_KINDS[name])
    return {"kind": kind} | {field: random.choice(values) for field, values in _choices(kind, name).items()}


def _changed(random, document):
    columns = [each | {"rules": [dict(rule) for rule in each["rules"]]} for each in document["columns"]]
    document = document | {"columns": columns, "table": [dict(rule) for rule in document["table"]]}
    places = [(each["name"], each["rules"]) for each in columns] + [(None, document["table"])]
    name, rules = random.choice([each for each in places if each[1]] or places)
    move, column = random.random(), random.choice(columns)
    if move < 0.6 and rules:
        rule = random.choice(rules)
        field, values = random.choice(list(_choices(rule["kind"], name).items()))
        rule[field] = random.choice(values)
    elif move < 0.67 and rules:
        rules.remove(random.choice(rules))
    elif move < 0.75:
        rules.insert(0, _small_rule(random, name))
    elif move < 0.92:
        changes = [{"type": random.choice(_TYPES[column["name"]])}, {"optional": not column.get("optional")}]
        column |= random.choice([*changes, {"severity": random.choice(["error", "warning"])}])
    elif move < 0.97 and len(columns) > 1:
        columns.remove(column)
    else:
        document["timezone"] = "Europe/Rome"
    return document


def small_versions(random):
    """Two contracts, a few edits apart, that small tables often pass and often fail."""
    while True:
        columns = [
            {"name": name, "type": random.choice(types), "optional": random.random() < 0.2, "rules": []}
            for name, types in _TYPES.items()
        ]
        old = {"name": "t", "columns": columns, "table": []}
        for place in random.choices([*columns, None], k=random.randint(1, 2)):
            (place["rules"] if place else old["table"]).append(_small_rule(random, place and place["name"]))
        new = _changed(random, old)
        new = _changed(random, new) if random.random() < 0.3 else new
        with suppress(wb.ContractError):
            pair = [wb.Contract(**old), wb.Contract(**new)]
            if pair[0] != pair[1]:
                return random.sample(pair, 2)


def small_table(random, names):
    height, columns = random.choice([0, 1, 1, 2, 2, 3, 4]), {}
    for name in (each for each in names if random.random() < 0.93):
        dtype, values = random.choice(list(DOMAINS[name].items()))
        columns[name] = pl.Series(random.choices([*values, None], k=height), dtype=dtype)
    return pl.DataFrame(columns)
