import re
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from junitparser import Error, Failure, JUnitXml, Skipped

import workbench as wb
from tests.harness import on_table, on_x, sql
from tests.render.reading import HOSTILE, Html
from workbench import render

ORDERS = """
name: orders
version: 3
columns:
  - {name: amount, rules: [{kind: range, min: 0, severity: warning}]}
  - {name: channel, type: string, rules: [{kind: accepted_values, values: [Retail]}]}
  - {name: id, rules: [{kind: not_null}, {kind: unique}]}
  - {name: coupon, optional: true}
"""
ROWS = pl.DataFrame({"amount": [-1, 2, 3], "channel": ["Retail", "Online", "Online"]})


@pytest.fixture
def report():
    return wb.loads(ORDERS).check(ROWS)


def displays(report):
    return [repr(report), report._repr_html_(), render.report_page(report, {}), render.report_junit(report)]


def test_the_text_has_errors_first_and_effects_under_their_cause(report):
    assert repr(report).splitlines() == [
        "✕ orders v3: failed · 3 rows · 4 errors, 1 warning, 2 hold, 1 skipped",
        f"  ✕ {report['channel.accepted_values'].message} [channel.accepted_values]",
        f"  ✕ {report['id.column'].message} [id.column]",
        "      so 2 rules cannot be evaluated: id.not_null, id.unique",
        f"  ! {report['amount.range'].message} [amount.range]",
    ]


def test_the_card_has_the_same_order_with_samples_and_counts(report):
    html = Html(report._repr_html_())
    assert html.of_class("wb-id")[:3] == ["channel.accepted_values", "id.column", "amount.range"]
    assert "id.unique" not in html.of_class("wb-id")
    assert html.of_class("wb-chip") == ["Online ×2", "-1 ×1"]
    assert html.of_class("wb-badge") == ["✕ Failed"]


def test_a_report_that_holds_is_one_line():
    report = wb.loads(on_x("{kind: not_null}")).check(pl.DataFrame({"x": [1]}))
    assert repr(report) == "✓ t: passed · 1 row · all 2 rules hold"


def test_an_absent_warning_column_shows_as_an_error_when_it_breaks_an_error_rule():
    contract = wb.loads("name: t\ncolumns: [{name: x, severity: warning, rules: [{kind: not_null}]}]")
    assert repr(contract.check(pl.DataFrame({"y": [1]}))).splitlines()[1].startswith("  ✕ x: the column is absent")


def test_a_named_table_rule_shows_its_name():
    report = wb.loads(on_table(sql("x > 1", name="large enough"))).check(pl.DataFrame({"x": [1]}))
    assert Html(report._repr_html_()).of_class("wb-sentence")[0].startswith("large enough: ")


def test_a_report_shows_the_same_whenever_it_was_made():
    first, second = (wb.loads(ORDERS).check(ROWS, now=datetime(year, 1, 1, tzinfo=UTC)) for year in (2025, 2026))
    assert (repr(first), first._repr_html_()) == (repr(second), second._repr_html_())


def test_five_hundred_columns_stay_short_unless_the_whole_is_asked_for():
    names = [f"c{index}" for index in range(500)]
    contract = wb.loads(
        "name: t\ncolumns:\n" + "".join(f"- {{name: {n}, rules: [{{kind: not_null}}]}}\n" for n in names)
    )
    report = contract.check(pl.DataFrame({name: [1, None] for name in names}))
    assert len(repr(report).splitlines()) == 12
    assert "and 490 more" in repr(report)
    assert len(repr(contract).splitlines()) < 30
    assert max(len(report._repr_html_()), len(contract._repr_html_())) < 35_000
    assert len(render.report_text(report, whole=True).splitlines()) == 501
    assert len(Html(render.report_page(report, {})).of_class("wb-id")) == 1_000
    assert "c499" in render.contract_text(contract, whole=True)
    assert "c499" in Html(render.contract_html(contract, whole=True)).text


def test_notes_can_be_left_to_another_stream():
    report = wb.loads(on_x("{kind: drift, metric: mean, max_change: 10%}")).check(pl.DataFrame({"x": [1]}))
    assert report.notes[0] in repr(report)
    assert report.notes[0] not in render.report_text(report, notes=False)


def test_masked_values_and_bounds_are_in_no_display():
    rules = "{kind: accepted_values, values: [allowed]}", "{kind: not_null, where: \"x <> 'compared'\"}"
    contract = wb.loads(on_x(*rules, head="tags: [pii]"))
    report = contract.check(pl.DataFrame({"x": ["secret"]}))
    assert not report.ok
    for shown in (*displays(report), repr(contract), contract._repr_html_()):
        assert not re.search("secret|allowed|compared", shown)


def test_users_text_stays_text_in_every_display():
    rule = {"kind": "accepted_values", "values": [HOSTILE + "!"], "name": HOSTILE}
    contract = wb.Contract(name="a<b>", description=HOSTILE, columns=[{"name": HOSTILE, "rules": [rule]}])
    report = contract.check(pl.DataFrame({HOSTILE: [HOSTILE]}))
    pages = [report._repr_html_(), contract._repr_html_(), render.report_page(report, {report.failures[0].id: HOSTILE})]
    for shown in (*displays(report), repr(contract), *pages):
        assert not re.search("[\x1b\x07\u202e]", shown)
    for html in map(Html, pages):
        assert "img" not in html.tags
        assert "<img src=x>" in html.text
    assert r"\x1b" in repr(report)
    assert len(list(*JUnitXml.fromstring(render.report_junit(report).encode()))) == 2


def test_the_page_needs_nothing_from_outside_and_has_the_explanations(report):
    page = render.report_page(report, {"channel.accepted_values": "All 2 have agent = 17."})
    assert Html(page).of_class("wb-aside") == ["All 2 have agent = 17."]
    assert not re.search(r"https?:|src=|url\(|@import|<script", page)


@pytest.mark.parametrize(("strict", "warning"), [(False, []), (True, [Failure])])
def test_junit_has_a_case_for_each_rule_and_fails_warnings_only_when_strict(report, strict, warning):
    (suite,) = JUnitXml.fromstring(render.report_junit(report, strict=strict).encode())
    assert {case.name: [type(each) for each in case.result] for case in suite} == {
        "amount.column": [],
        "amount.range": warning,
        "channel.column": [],
        "channel.accepted_values": [Failure],
        "id.column": [Failure],
        "id.not_null": [Error],
        "id.unique": [Error],
        "coupon.column": [Skipped],
    }
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (8, 2 + strict, 2, 1)


def test_a_contract_reads_as_sentences_under_its_columns():
    assert repr(wb.loads(ORDERS)).splitlines() == [
        "orders v3: 4 columns, 8 rules",
        "  amount   any type             Is at least 0 (warning)",
        "  channel  string               Is one of Retail",
        "  id       any type             Is never missing",
        "                                Has no duplicates",
        "  coupon   any type · optional",
    ]


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, workbench.render; sys.exit(any(m in sys.modules for m in ('jinja2', 'altair', 'junitparser')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
