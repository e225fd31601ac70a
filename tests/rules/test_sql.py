"""What a SQL condition may say, and what it means."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

import workbench as wb

ROW = {
    "a": 7, "b": 2, "f": 0.3, "d": Decimal("3.30"), "s": "Ab", "n": "12", "ok": True, "nothing": None, "comment": "x",
    "day": date(2026, 1, 2), "at": datetime(2026, 1, 2, 23, 30), "wait": timedelta(hours=2), "l": [1, 2],
    "st": {"z": 1}, "unit price": 1,
}  # fmt: skip
DATA = pl.DataFrame([ROW, ROW])


def result(sql, data=DATA):
    contract = wb.Contract(name="t", timezone="Europe/Rome", table=[wb.Expression(sql=sql)])
    return contract.check(data, now=datetime(2026, 1, 2, 23, 30, tzinfo=UTC)).results[0]


TRUE = """
a / b = 3.5; -a % b = -1; -a // b = -3; d // 2 = 1; f // 0.1 = 2; d * d = 10.89; d / 3 = 1.1; d % 1 = 0.3; a + d = 10.3
1 / 3000000.0 > 0; a * 0.1 = 0.7; f % 0 IS NULL; DIV(a, 0) IS NULL; MOD(a, 0) IS NULL; SQRT(-1) IS NULL
POW(a, 30) > 1e25; a ^ 2 = 49; ABS(-d) = 3.3; a & b = 2; a < 1e300; a * 1e-30 < 1; a + nothing IS NULL; a > d; d > f
day - day = INTERVAL '0 days'; at - day < INTERVAL 1 DAY; day + INTERVAL '12 hours' > day; INTERVAL '1 day' + day > at
at - INTERVAL '1 month' = '2025-12-02 23:30'; at = '2026-01-02T22:30:00Z'; at = TIMESTAMPTZ '2026-01-02 22:30:00+00'
CURRENT_DATE = '2026-01-03'; NOW() - at = INTERVAL '1 hour'; CURRENT_TIMESTAMP > at; DATE(at) = day; at::time > '12:00'
DATE_TRUNC('day', at) = day; EXTRACT(year FROM day) = 2026; day > DATE '2026-01-01'; day IN ('2026-01-02')
wait > '1h'; wait * 2 = INTERVAL '4 hours'; wait / 2 = INTERVAL '1 hour'; wait / wait = 1; COALESCE(day, at) < at
s ~ 'A'; s ~* 'a'; s !~ 'z'; s ILIKE 'a%'; s NOT LIKE 'a%'; s ^@ 'A'; s || a = 'Ab7'
SUBSTRING(s FROM 1 FOR 1) = 'A'; TRIM(BOTH 'A' FROM s) = 'b'; TRIM(s) = s; POSITION('b' IN s) = 2; s <> '{0}''s'
REPLACE(s, 'A', 'xy') = 'xyb'; CONCAT(s, nothing) = s; LOWER(nothing) IS NULL; n::int = 12; TRY_CAST(s AS INT) IS NULL
ok; ok IS NOT FALSE; nothing > 1 OR ok; a <=> a; a IN (b, 7.0); IF(a > 1, 1, 2) = 1; NULLIF(a, 7) IS NULL
CASE a WHEN 7 THEN 'x' ELSE 'y' END = 'x'; GREATEST(a, f, 1.5) = 7; COALESCE(nothing, day, '2026-01-01') = day
st.z = 1; l[1] = 1; 2 = ANY(l); ARRAY_LENGTH(l) = 2; comment = 'x'; "unit price" = `unit price`; a > 1 -- why
"""


@pytest.mark.parametrize("sql", [each for line in TRUE.strip().splitlines() for each in line.split("; ")])
def test_a_true_condition_holds_and_its_negation_does_not(sql):
    assert (result(f"{sql}\n;").violations, result(f"NOT ({sql}\n)").violations) == (0, 2), result(sql).message


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("a IN (SELECT a FROM read_csv('x.csv'))", "use a reference rule"),
        ("read_parquet('x') > 1", "READ_PARQUET is not allowed"),
        ("a >= AVG(a)", "use a distribution"),
        ("SUM(a) OVER () > 1", "aggregate or window"),
        ("UNNEST(l) > 0", "number of rows or columns"),
        ("* > 1", "number of rows or columns"),
        ("a > 1; b > 1", "joined by AND"),
        ("a > 1_000", "such as 1000"),
        ("a > . 0.1", "LITERAL is not supported"),
        ("IF > 1, 2) = 1", "cannot be understood"),
        ("at + INTERVAL '999999 years' > at", "cannot be evaluated"),
        ("a > 5k", "such as 1000"),
        ("a > 1 b", "trailing words"),
        ("unit price > 0", "double quotes"),
        ("s = 'open", "not closed"),
        ("0 < a < 9", "BETWEEN"),
        ("day >= 2026-01-01", "in quotes"),
        ("day + 1 > day", "INTERVAL"),
        ("wait > 5", "INTERVAL"),
        ("day > 'yesterday'", "such as 2026-01-31"),
        ("ok <= 5", "CAST"),
        ("a = '7'", "single quotes"),
        ("COALESCE(a, s) = 1", "chooses between"),
        ("a AND ok", "AND needs true or false"),
        ("a + 1", "not true or false"),
        ("A = 7", "did you mean 'a'"),
        ("st.y = 1", "st.y is absent"),
        ("lenght(s) > 1", "did you mean 'LENGTH'"),
        ("NULLIF(a) > 1", "takes 2 arguments"),
        ("s ~ '('", "unclosed group"),
        ("(a, b) IN ((7, 2))", "TUPLE is not supported"),
        ("a * a * 1e37 > 0", "38 digits"),
        ("CAST(s AS INT) > 0", "conversion"),
        ("LPAD(s, 2000000000, 'x') <> s", "times as long"),
        ("ABS(" * 9 + "a" + ")" * 9 + " > 0", "8 deep"),
        ("a" + " IS NULL" * 1_000, "500 operators"),
        ("NOT " * 2_000 + "ok", "500 operators"),
        ("(" * 2_000 + "ok" + ")" * 2_000, "100 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_condition_on_one_row_says_what_to_write(sql, advice):
    found = result(sql)
    assert (found.outcome, advice in found.message) == ("unevaluable", True), found.message


@pytest.mark.parametrize(
    "sql",
    [
        " + ".join(["a"] * 500) + " > 0",
        "NOT " * 500 + "ok",
        "(" * 100 + "ok" + ")" * 100,
        "ABS(" * 8 + "a" + ")" * 8 + " > 0",
    ],
    ids=lambda text: text[:10],
)
def test_a_condition_at_the_limits_is_evaluated(sql):
    assert result(sql).outcome == "passed"


@pytest.mark.parametrize("rows", [1, 2, 50])
def test_division_does_not_depend_on_the_number_of_rows(rows):
    assert result("x / 49 = 1", pl.DataFrame({"x": [49.0] * rows})).outcome == "passed"


def test_a_condition_that_does_not_compile_is_unevaluable_on_zero_rows_too():
    assert result("s ~ '('", DATA.clear()).outcome == "unevaluable"
