"""What a SQL condition may say, and what it means."""

import sys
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
CAST(a AS VARCHAR(5)) = '7'; ok XOR (a < 0); s = $$Ab$$; a = ANY(ARRAY[1, 7]); 1.0 = ANY(l); CHR(65) = 'A'; +a = 7
TRIM(LEADING 'A' FROM 'AbA') = 'bA'; TRIM(LEADING FROM ' b ') = 'b '; TRIM(TRAILING FROM ' b ') = ' b'; a | 8 = 15
SUBSTRING(s FROM 2) = 'b'; LPAD(s, 3, 'x') = 'xAb'; LEAST(a, b) = 2; IFNULL(nothing, a) = 7; CURRENT_TIME = '00:30'
NULLIF(a, 1) = 7; CASE WHEN a < 0 THEN 1 WHEN a > 0 THEN 2 WHEN ok THEN 3 END = 2; COALESCE(nothing, nothing) IS NULL
- -a = 7; - -1 = 1; -1.5 < 0; 7.5 // -2 = -3; -f // 0.2 = -1; 7.5 % 2 = 1.5; f - f = 0; f % 0.25 < 0.06; d - 0.3 = 3
1 < 2; 8 > a; 7 >= a; 6 < a; 7 <= a; 'a' < 'b'; a <> b; a IS DISTINCT FROM nothing; nothing IS NOT DISTINCT FROM NULL
d / 0 IS NULL; d % 0 IS NULL; d // 0 IS NULL; wait / 0 IS NULL; 1.5 * wait = '3h'; -wait = '-2h'; wait + wait = '4h'
at::time - at::time = '0s'; COALESCE(nothing, wait, '1h') = wait; GREATEST(at::time, '23:45') = '23:45'; day < at
DATE(a) = '1970-01-08'; TO_TIMESTAMP(a) = '1970-01-01T00:00:07Z'; at::timestamp = at; day::timestamp = day
day < CURRENT_DATE; CASE a WHEN 1 THEN 1 WHEN 2 THEN 2 WHEN 7 THEN 3 ELSE 4 END = 3; STARTS_WITH(s, nothing) IS NULL
CAST('2026-01-02 10:00' AS DATE) = day; s IN ('Ab', n); INTERVAL '200000 days' = '200000d'; a - 4 < d
CAST(TRY_CAST(n AS TIMESTAMP) AS TEXT) IS NULL; f * 1e300 > a; a < f * 1e300; REGEXP_REPLACE(s, 'a', 'x', 'i') = 'xb'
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
        ("a > 1_000", "1_000 is no number; write plain digits, such as 1000"),
        ("a > 0x10", "0x10 is no number"),
        ("a > " + "1" * 101, "is no number"),
        ("-- nothing but a comment", "write one condition"),
        ("a IN (VALUES (7))", "not supported"),
        ("(FROM other) > 1", "use a reference rule"),
        ("COUNT(a) FILTER (WHERE ok) > 0", "aggregate or window"),
        ("GENERATE_SERIES(1, a) > 0", "number of rows or columns"),
        ("a BETWEEN SYMMETRIC 9 AND 1", "BETWEEN is not supported"),
        ("a IN ()", "IN is not supported"),
        ("CAST(l AS INT[]) = l", "INT[] is not supported here"),
        ("ok = a > 1", "cannot be chained"),
        ("COALESCE() = 1", "COALESCE takes 1 or more arguments, not 0"),
        ("zzzz(a) > 1", "ZZZZ is not allowed in a condition; the manual lists those that are"),
        ("z" * 31 + "(a) > 1", f"function {'Z' * 29}… is not"),
        ("a > 1 " + "z" * 31, f"at '{'z' * 29}…'"),
        ("a > " + "1" * 30 + "k", f": {'1' * 29}… is no number"),
        ("a > 1 zzz", "understood at 'zzz'"),
        ("day * 2 > day", "has * between a date and a number"),
        ("CASE WHEN a THEN ok END", "WHEN needs true or false, but gets a number"),
        ("wait > INTERVAL '1 month'", "does not compile"),
        ("CAST(s AS DATE) > day", "Ab is no ISO date; use TRY_CAST"),
        ("COALESCE(day, 'soon') > day", "such as 2026-01-31"),
        ("LPAD(s, 30001, 'x') <> s", "over 1,000 times as long"),
        ("RPAD(RPAD(s, a, 'x'), 31, 'x') <> s", "times as long"),
        ("REPLACE(REPLACE(s, 'A', '" + "x" * 40 + "'), 'x', '" + "y" * 26 + "') <> s", "times as long"),
        ("REPLACE(s) = s", "does not compile"),
        ("LPAD(s, 30001) <> s", "times as long"),
        ("REGEXP_REPLACE(s, 'a', '" + "x" * 1_001 + "', 'i') <> s", "times as long"),
        ("REPLACE(s, 'A') = s", "does not compile"),
        ("- " * 500 + "a > 0", "500 operators"),
        ("st.* > 1", "COLUMN is not supported"),
        ("a IN ('7')", "single quotes"),
        ("s IN (7)", "single quotes"),
        ("NOW(1) > at", "NOW takes 0 arguments, not 1"),
        (" + ".join(["a"] * 501) + " > 0", "500 operators"),
        ("CASE " + "WHEN ok THEN ok " * 501 + "END", "500 operators"),
        ("(" * 101 + "ok" + ")" * 101, "100 deep"),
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
        " + ".join(["-1"] * 500) + " < 0",
        "CASE " + "WHEN ok THEN ok " * 500 + "END",
        " AND ".join(["(ok)"] * 101),
        "a < " + "1" * 100,
        "LPAD(s, 30000, 'x') <> s",
        "REPLACE(REPLACE(s, 'A', '" + "x" * 40 + "'), 'x', '" + "y" * 25 + "') <> s",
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


def holds(sql, **columns):
    """For one row; a value may be a Series of one."""
    found = result(sql, pl.DataFrame({k: v if isinstance(v, pl.Series) else [v] for k, v in columns.items()}))
    return found.message if found.outcome == "unevaluable" else found.outcome == "passed"


def typed(value, dtype):
    return pl.Series([value], dtype=dtype)


def test_the_recursion_limit_is_put_back():
    before = sys.getrecursionlimit()
    assert holds("a > 123456", a=123_457) is True
    assert sys.getrecursionlimit() == before


@pytest.mark.parametrize(
    ("sql", "a", "b"),
    [
        ("a + b = 9223372036854775808", 2**63 - 1, 1),
        ("a - b = -9223372036854775809", -(2**63), 1),
        ("a * b = 9223372036854775808", 2**32, 2**31),
        ("a // b = 9223372036854775808", -(2**63), -1),
        ("a * b = 0 OR a = 0", typed(2**126, pl.Int128), 0),
        ("a - b = 0", typed(2**126, pl.Int128), typed(2**126, pl.Int128)),
        ("a * 10000000000000000000 = b", 1, typed(10**19, pl.UInt64)),
        ("a * 0.000000000000000001 = b", 3, Decimal("3e-18")),
        ("a * 2e38 > 1e38 AND a * 99999999999999999999999999999999999999 - 1 < b", 1, typed(10**38 - 1, pl.Int128)),
        ("a * 0.1000000000000000001 = 0.1 AND a * 0.100000000000000001 > 0.1", 1, None),
        ("a * 9223372036854775808 - 1 = b", 1, 2**63 - 1),
        ("a > b", typed(2**64 - 1, pl.UInt64), -1),
        ("a > b AND b < a", 2**53 + 1, float(2**53)),
        ("a > b", typed(0.1, pl.Float32), 0.1),
        ("a = b", typed(0.1, pl.Float32), Decimal("0.1")),
        ("a + b = 0.3", typed(0.1, pl.Float32), typed(0.2, pl.Float32)),
        ("COALESCE(a, 0.1) = b", typed(None, pl.Float32), typed(0.1, pl.Float32)),
        ("COALESCE(a, b) = 16777217", typed(None, pl.Float32), typed(2**24 + 1, pl.Int32)),
        ("a / b = 20", Decimal("0.2"), Decimal("0.01")),
        ("a > b", typed(10**38 - 1, pl.Int128), typed(Decimal(1), pl.Decimal(38, 0))),
        ("a > b", 10**18, Decimal("0.5")),
        ("ARRAY_SUM(a) = 2147483652", typed([2**31 - 1, 5], pl.List(pl.Int32)), None),
        ("ARRAY_SUM(a) = 0.75", [0.5, 0.25], None),
        ("0.1 = ANY(a) AND b = ANY(a)", [0.1, 1.0], 1),
        ("(b = ANY(a)) IS NULL", [1, None], typed(None, pl.Int64)),
    ],
)
def test_numbers_keep_their_value_across_types(sql, a, b):
    assert holds(sql, a=a, b=b) is True


def ns(value):
    return typed(value, pl.Datetime("ns"))


NEW_YEAR = datetime(2026, 1, 1)


@pytest.mark.parametrize(
    ("sql", "a", "b"),
    [
        ("COALESCE(a, '9999-12-31') >= b", ns(None), ns(NEW_YEAR)),
        ("COALESCE(a, b) = a", ns(5), NEW_YEAR),
        ("COALESCE(a, '2026-01-01 12:00') > b", typed(None, pl.Date), NEW_YEAR),
        ("CAST(COALESCE(a, '2026-01-01') AS TEXT) = '2026-01-01'", typed(None, pl.Date), None),
        ("COALESCE(a, '0.000000005s') > '0s'", typed(None, pl.Duration("ms")), None),
        ("a = TIMESTAMP '1970-01-01 00:00:00.000000005'", ns(5), None),
        ("a - b = '0.000000005s'", ns(5), date(1970, 1, 1)),
        ("a + INTERVAL '300 years' = '2326-01-01'", ns(NEW_YEAR), None),
        ("a + INTERVAL '236 years' = '2262-01-01'", ns(NEW_YEAR), None),
        ("a - b > INTERVAL '180000 days'", ns(datetime(2200, 1, 1)), ns(datetime(1700, 1, 1))),
        ("a - b = '1d'", ns(9 * 10**18 + 1), ns(9 * 10**18 + 1 - 86_400 * 10**9)),
        ("a * 1000000 = '1000000d'", typed(timedelta(1), pl.Duration("ns")), None),
        ("a / 0.000001 > '999999d'", typed(timedelta(1), pl.Duration("ns")), None),
        ("a * 1000000000 = '1000000000d'", timedelta(1), None),
        ("a / 8 = '0.000125s'", typed(1, pl.Duration("ms")), None),
        ("a < INTERVAL '200000 days' AND a = INTERVAL '5 nanoseconds'", typed(5, pl.Duration("ns")), None),
        ("a < b", ns(NEW_YEAR), typed(datetime(9999, 1, 1), pl.Datetime("ms"))),
        ("a - b = '1d'", date(2026, 3, 30), date(2026, 3, 29)),
        ("a - b = '23h'", datetime(2026, 3, 30), date(2026, 3, 29)),
        ("b + INTERVAL '1 day' = a", datetime(2026, 3, 30), date(2026, 3, 29)),
    ],
)
def test_times_neither_wrap_nor_lose_digits(sql, a, b):
    assert holds(sql, a=a, b=b) is True


@pytest.mark.parametrize(
    "sql",
    [
        "COALESCE(a, '9999-12-31') >= a",
        "a < TIMESTAMP '9999-01-01 00:00:00.000000001'",
        "INTERVAL '1 day' * 1e15 > '0s'",
    ],
)
def test_a_time_that_no_unit_holds_is_unevaluable(sql):
    assert "too far off to be held exactly" in holds(sql, a=ns(5))


@pytest.mark.parametrize("function", ["TRY_CAST(s AS DATE)", "TRY_CAST(s AS TIMESTAMP)"])
def test_a_cast_from_text_does_not_take_its_format_from_the_first_row(function):
    data = pl.DataFrame({"s": ["03/04/2026", "2026-01-02", "2026-01-02 10:00", "02-01-26", "2026-02-30"]})
    assert [result(f"{function} IS NOT NULL", rows).violations for rows in (data, data.reverse())] == [3, 3]


def test_every_iso_spelling_is_read_in_one_column():
    texts = ["2026-01-02", " 2026-01-02 00:00", "2026-01-02T00:00:00.0", "2026-01-01T23:00Z", "2026-01-02 02:00:00+03"]
    sql = "TIMESTAMP(s) = '2026-01-02' AND TO_DATE(s) = '2026-01-02' AND TIME(t) = '09:30'"
    assert result(sql, pl.DataFrame({"s": texts, "t": ["09:30"] * 4 + ["09:30:00"]})).outcome == "passed"
    assert holds("DATE(s) IS NULL AND TRY_CAST('x' AS TIMESTAMP) IS NULL", s=typed(None, pl.String)) is True


def test_in_utc_zoned_and_plain_times_meet():
    data = pl.DataFrame({"a": [NEW_YEAR], "b": typed(NEW_YEAR.replace(tzinfo=UTC), pl.Datetime("us", "Asia/Tokyo"))})
    rule = wb.Expression(sql="a = b AND HOUR(b) = 0 AND COALESCE(b, '2027-01-01') = a")
    assert wb.Contract(name="t", table=[rule]).check(data).ok
