"""Our conditions and values in DuckDB's SQL, with our meaning: NaN is null, and division by zero is unknown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from fractions import Fraction
from itertools import pairwise
from typing import Any

from workbench.errors import Unevaluable
from workbench.formats.loose import written
from workbench.formats.sql_text import column_sql, quoted
from workbench.rules.literals import DAY, parse_boolean, parse_duration, parse_moment, parse_number, parse_time
from workbench.rules.sql.operands import Constant
from workbench.rules.sql.parsing import parse
from workbench.types import ColumnPath, TypeName, families_of, path_text

# datacontract-cli replaces these wherever they stand, also inside a text; `${X}` by an environment variable.
PLACEHOLDER = re.compile(
    r"(?<=\$\{)(?=[A-Za-z_])|(?<=\{)(?=(?:model|table|object|schema|dataset|project|catalog|database|field|column|property)\})"
)
_RESPELLED = {
    "{} ~ {}": "regexp_matches({}, {})",
    "{} ~* {}": "regexp_matches({}, {}, 'i')",
    "REGEXP_LIKE({}, {})": "regexp_matches({}, {})",
    "REGEXP_LIKE({}, {}, {})": "regexp_matches({}, {}, {})",
    "OCTET_LENGTH({})": "strlen({})",
    "ARRAY_UNIQUE({})": "list_distinct({})",
    "ARRAY_SUM({})": "list_sum({})",
    "ARRAY_MEAN({})": "list_avg({})",
    "ARRAY_LOWER({})": "list_min({})",
    "ARRAY_UPPER({})": "list_max({})",
    "ARRAY_GET({}, {})": "list_extract({}, {})",
    "CARDINALITY({})": "len({})",
    "LN({})": "ln(CASE WHEN {0} > 0 THEN {0} END)",
    "SQRT({})": "sqrt(CASE WHEN {0} >= 0 THEN {0} END)",
}
_ALIKE = re.compile(
    r"(CEIL|CEILING|FLOOR|SIGN|EXP|SIN|COS|TAN|PI|CHAR_LENGTH|CHARACTER_LENGTH|LENGTH|LOWER|UPPER|TRIM|LTRIM|RTRIM|LEFT"
    r"|RIGHT|SUBSTR|REPLACE|REVERSE|STRPOS|STARTS_WITH|ENDS_WITH|CONTAINS|CONCAT|SPLIT_PART|REGEXP_MATCHES|YEAR|QUARTER"
    r"|MONTH|DAY|HOUR|MINUTE|DATE_TRUNC|ARRAY_LENGTH|ARRAY_CONTAINS)\(|DATE_PART\('(?i:year|quarter|month|day|hour|minute)'"
)
"""Functions that mean the same there. Any other is written as it is, and noted."""
_WHOLE = re.compile(r"(TRY_)?CAST\(\{\} AS U?(TINY|SMALL|BIG|HUGE)?INT")


def text_sql(text: str) -> str:
    parts = PLACEHOLDER.split(text)
    return quoted(text) if len(parts) == 1 else f"({' || '.join(map(quoted, parts))})"


def family_of(declared: TypeName) -> str:
    """`number` counts as a float, because it may be one."""
    return "float" if declared == "number" else next(iter(families_of(declared)))


def value_sql(text: str, declared: TypeName, zone: tzinfo, *, upper: bool = False) -> str:
    """A bound or a listed value, for a column of this type."""
    family = family_of(declared)
    if family == "string":
        return text_sql(text)
    if family == "duration":
        raise Unevaluable("ODCS has no type for durations")
    if family == "boolean" and (truth := parse_boolean(text)) is not None:
        return str(truth).upper()
    if family in ("integer", "float", "decimal") and (found := parse_number(text)) is not None:
        if isinstance(found, float):
            return f"CAST('{found}' AS DOUBLE)"
        spelled = str(written(found))
        if len(spelled) > (16 if family == "float" else 38):  # A long decimal is rounded twice on its way to a float.
            spelled = text if "e" in text.lower() else f"{spelled}e0"
        return f"CAST({spelled} AS FLOAT)" if declared == "float32" else spelled
    if family == "time" and (seconds := parse_time(text)) is not None:
        return f"TIME '{_clock(seconds).time()}'"
    if family in ("date", "datetime") and (moment := parse_moment(text)) is not None:
        if moment.whole_day and family == "date":
            return f"DATE '{text}'"
        rest = DAY - Fraction(1, 10**6) if upper and moment.whole_day else 0
        return f"TIMESTAMP '{_clock(moment.on_wall(zone) + rest)}'"
    raise Unevaluable(f"one of its values does not suit a column of type {declared}")  # It may be masked.


def _clock(seconds: Fraction) -> datetime:
    try:
        return datetime(1970, 1, 1) + timedelta(microseconds=int(seconds * 10**6))
    except OverflowError:
        raise Unevaluable("a time lies beyond the calendar") from None


def without_nan(sql: str, declared: TypeName | None) -> str:
    return f"CASE WHEN NOT isnan({sql}) THEN {sql} END" if declared and family_of(declared) == "float" else sql


def type_hints(sql: str) -> Iterator[tuple[ColumnPath, TypeName]]:
    """The types that a condition's columns seem to have, from what stands next to them."""
    for step, following in pairwise(parse(sql)):
        constant = following.detail if following.action == "constant" else None
        if step.action != "column":
            continue
        if following.action in ("calculate", "abs", "negate") or getattr(constant, "sort", "") == "number":
            yield step.detail, "number"
        elif isinstance(constant, Constant) and (constant.sort == "interval" or parse_moment(constant.text)):
            yield step.detail, "datetime"
        elif isinstance(constant, bool) or following.action == "logic":
            yield step.detail, "boolean"


@dataclass(frozen=True)
class _Term:
    sql: str
    type: TypeName | None = None
    is_atom: bool = True
    constant: Constant | None = None
    is_column: bool = False

    def __str__(self) -> str:
        return self.sql if self.is_atom else f"({self.sql})"

    @property
    def family(self) -> str | None:
        return self.type and family_of(self.type)


class Translator:
    """Prints the steps that our own vetting made of a condition, so nothing that we refuse is ever exported as SQL."""

    def __init__(self, types: Mapping[ColumnPath, TypeName], zone: tzinfo) -> None:
        self._types, self._zone = types, zone
        self.doubts: list[str] = []

    def __call__(self, sql: str) -> str:
        stack: list[_Term] = []
        for step in parse(sql):
            rest = len(stack) - step.arity
            printer = getattr(self, f"_{step.action}", None)
            if printer is None:
                raise Unevaluable(f"its {step.action} has no spelling in other engines")
            stack[rest:] = [printer(step.detail, *stack[rest:])]
            if len(stack[-1].sql) > 10**6:
                raise Unevaluable("its SQL would be too long")
        return stack[0].sql

    def _column(self, path: ColumnPath) -> _Term:
        declared = self._types.get(path)
        if declared == "duration":
            raise Unevaluable("ODCS has no type for durations")
        if self._types and path[:1] not in self._types:
            self.doubts.append(f"{path_text(path)} is not declared, so datacontract-cli does not see it in a file")
        return _Term(without_nan(column_sql(path), declared), declared, is_column=True)

    def _constant(self, value: Constant | bool | None) -> _Term:
        if not isinstance(value, Constant):
            return _Term("NULL" if value is None else str(value).upper())
        if value.sort == "interval":
            return _Term(f"INTERVAL {quoted(value.text)}", "duration")
        if value.sort == "string":
            return _Term(text_sql(value.text), "string", constant=value)
        return _Term(value.text, "integer" if value.text.isdigit() else "decimal", constant=value)

    def _beside(self, term: _Term, others: Sequence[_Term]) -> _Term:
        """A literal as the column that it is compared with reads it."""
        for other in others if term.constant else ():
            is_timed = term.type == "string" and other.type in ("date", "datetime", "time")
            if term.constant and other.type and (is_timed or (term.type != "string" and other.family == "float")):
                return _Term(value_sql(term.constant.text, other.type, self._zone))
        return term

    def _now(self, part: str) -> _Term:
        if str(self._zone) == "UTC" and part != "time":
            return _Term("CURRENT_DATE", "date") if part == "date" else _Term("CURRENT_TIMESTAMP", "datetime")
        declared: Any = part
        target = "TIMESTAMP" if part == "datetime" else part.upper()
        return _Term(f"CAST(timezone({quoted(str(self._zone))}, CURRENT_TIMESTAMP) AS {target})", declared)

    def _logic(self, word: str, *terms: _Term) -> _Term:
        return _Term(f"NOT {terms[0]}" if word == "NOT" else f"{terms[0]} {word} {terms[1]}", is_atom=False)

    def _compare(self, sign: str, left: _Term, right: _Term) -> _Term:
        return _Term(f"{self._beside(left, [right])} {sign} {self._beside(right, [left])}", is_atom=False)

    def _same(self, _: None, left: _Term, right: _Term) -> _Term:
        is_keyword = right.sql in ("NULL", "TRUE", "FALSE")
        return self._compare("IS" if is_keyword else "IS NOT DISTINCT FROM", left, right)

    def _between(self, _: None, value: _Term, low: _Term, high: _Term) -> _Term:
        return _Term(f"{value} BETWEEN {self._beside(low, [value])} AND {self._beside(high, [value])}", is_atom=False)

    def _in(self, _: None, value: _Term, *options: _Term) -> _Term:
        return _Term(f"{value} IN ({', '.join(self._beside(each, [value]).sql for each in options)})", is_atom=False)

    def _calculate(self, sign: str, left: _Term, right: _Term) -> _Term:
        families = {left.family, right.family}
        result: TypeName | None = "number" if "float" in families or sign in "/^" else None
        if result is None and families <= {"integer", "decimal"}:
            result = "decimal" if "decimal" in families else "integer"
        if sign == "^":
            return _Term(without_nan(f"pow({left.sql}, {right.sql})", result), result)
        if sign in "+-*":
            if sign == "-" and left.type == right.type == "date":  # DuckDB would give a number of days.
                return _Term(f"CAST({left.sql} AS TIMESTAMP) - CAST({right.sql} AS TIMESTAMP)", "duration", False)
            moved: TypeName | None = "datetime" if "duration" in families and families & {"date", "datetime"} else None
            widen = self._wide if result == "integer" else str
            return _Term(f"{widen(left)} {sign} {widen(right)}", result or moved, is_atom=False)
        if "duration" in families:
            self.doubts.append("other engines may not divide durations")
        divisor = str(right) if right.constant and parse_number(right.constant.text) else f"NULLIF({right.sql}, 0)"
        if sign == "//" and result != "integer":
            return _Term(f"trunc({left} / {divisor})", result)
        return _Term(f"{left} {sign} {divisor}", result, is_atom=False)

    def _wide(self, term: _Term) -> str:
        """DuckDB stops at an overflow of the column's own width."""
        return f"CAST({term.sql} AS HUGEINT)" if term.is_column and term.family == "integer" else str(term)

    def _negate(self, _: None, value: _Term) -> _Term:
        if value.constant and not value.sql.startswith("-"):
            return _Term(f"-{value.sql}", value.type, constant=Constant("number", f"-{value.sql}"))
        return _Term(f"-({self._wide(value)})", value.type, is_atom=False)

    def _abs(self, _: None, value: _Term) -> _Term:
        return _Term(f"abs({self._wide(value)})", value.type)

    def _case(self, _: None, *terms: _Term, subject: str = "") -> _Term:
        branches = (f"WHEN {test.sql} THEN {value.sql}" for test, value in zip(terms[::2], terms[1::2], strict=False))
        return _Term(f"CASE {subject}{' '.join(branches)} ELSE {terms[-1].sql} END", _widest([*terms[1::2], terms[-1]]))

    def _case_of(self, _: None, subject: _Term, *terms: _Term) -> _Term:
        return self._case(None, *terms, subject=f"{subject} ")

    def _nullif(self, _: None, value: _Term, other: _Term) -> _Term:
        return _Term(f"NULLIF({value.sql}, {other.sql})", value.type)

    def _choose(self, function: str, *terms: _Term) -> _Term:
        return _Term(f"{function}({', '.join(each.sql for each in terms)})", _widest(terms))

    def _cast(self, template: str, value: _Term) -> _Term:
        if value.constant and value.type == "string" and template == "CAST({} AS TIMESTAMP)":
            return _Term(value_sql(value.constant.text, "datetime", self._zone), "datetime")
        if _WHOLE.match(template):  # We cut the fraction off; DuckDB would round.
            is_fraction = value.family in ("float", "decimal")
            return _Term(template.format(f"trunc({value.sql})" if is_fraction else value.sql), "integer")
        targets: dict[str, TypeName] = {"DATE)": "date", "TIMESTAMP)": "datetime", "DOUBLE)": "number"}
        return _Term(template.format(value.sql), targets.get(template.rpartition(" ")[2]))

    def _polars(self, template: str, *terms: _Term) -> _Term:
        is_call = not template.startswith("{")
        if is_call and template not in _RESPELLED and not _ALIKE.match(template):
            self.doubts.append(f"{template.partition('(')[0]} may differ in other engines")
        return _Term(_RESPELLED.get(template, template).format(*terms), is_atom=is_call)


def _widest(terms: Sequence[_Term]) -> TypeName | None:
    types = [each.type for each in terms if each.type]
    return next((each for each in types if family_of(each) != "integer"), types[0] if types else None)


def hours_in(duration: str) -> Fraction:
    return (parse_duration(duration) or Fraction()) / 3_600
