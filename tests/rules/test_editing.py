"""Ids, edited copies, one-click fixes, and how two rules compare."""

from datetime import UTC, date, datetime
from random import Random

import polars as pl
import pytest

import workbench as wb
from tests.harness import on_table, on_x
from workbench.rules import KINDS, Shift, editing
from workbench.types import family


def ids(contract):
    return {entry.id: entry.rule.description for entry in contract.entries.values() if entry.index is not None}


def test_repeats_are_numbered_and_an_explicit_id_wins():
    contract = wb.loads(
        on_x("{kind: unique}", "{kind: unique}", "{kind: unique, id: x.unique.2}") + "table: [{kind: unique}]"
    )
    assert list(contract.entries) == ["x.column", "x.unique", "x.unique.3", "x.unique.2", "unique"]


def test_any_run_of_edits_keeps_the_other_rules_ids():
    random = Random(1)
    contract = wb.loads(on_x())
    for turn in range(300):
        before = ids(contract)
        rule = random.choice([wb.NotNull, wb.Unique])(description=str(turn))
        victim = random.choice([*before, None, None, None])
        if victim is None:
            contract = contract.with_rule(rule, column="x")
        else:
            contract = (
                contract.without(victim) if random.random() < 0.6 else editing.replace_rule(contract, victim, rule)
            )
            del before[victim]
        assert before.items() <= ids(contract).items()
    assert ids(wb.loads(contract.to_yaml())) == ids(contract)


def test_ids_are_written_out_only_where_needed():
    contract = wb.loads(on_x("{kind: range, min: 0}", "{kind: not_null}", "{kind: range, max: 5}"))
    assert "id:" not in contract.without("x.not_null").to_yaml() + contract.without("x.range.2").to_yaml()
    assert list(contract.without("x.range").entries) == ["x.column", "x.not_null", "x.range.2"]


def test_edits_reach_nested_new_and_whole_columns():
    contract = wb.loads("name: t\ncolumns: [{name: lines, items: {fields: [{name: n}]}}]")
    edited = contract.with_rule({"kind": "range", "min": 1}, column="lines[].n").with_rule(wb.NotNull(), column="new")
    assert list(edited.entries)[2:] == ["lines[].n.column", "lines[].n.range", "new.column", "new.not_null"]
    assert edited.without("new.column", "new.not_null", "lines[].n.range") == contract


def test_a_rule_with_an_existing_id_takes_its_place():
    edited = wb.loads(on_x("{kind: range, min: 0}")).with_rule(wb.Range(id="x.range", min=5))
    assert [rule.min for rule in edited.columns[0].rules] == ["5"]


@pytest.mark.parametrize(
    ("edit", "mentions"),
    [
        (lambda c: c.without("x.uniqe"), "did you mean 'x.unique'"),
        (lambda c: c.with_rule(wb.NotNull()), "is a column rule"),
        (lambda c: c.with_rule({"kind": "range"}, "x"), "no bound"),
        (lambda c: c.with_rule(wb.NotNull(id="x.unique"), "y"), "repeated"),
        (lambda c: c.with_rule(wb.NotNull(id="x.column")), "own rule"),
    ],
)
def test_a_wrong_edit_says_why(edit, mentions):
    with pytest.raises(wb.ContractError, match=mentions):
        edit(wb.loads(on_x("{kind: unique}")))


NOW = datetime(2026, 5, 20, 12, tzinfo=UTC)
FIXES = [
    ("{kind: accepted_values, values: [a]}", ["a", "b"], "Accept “b”"),
    ("{kind: rejected_values, values: [1, 2]}", [1, 3], "Allow “1”"),
    ("{kind: required_values, values: [a, b]}", ["a"], "Stop requiring “b”"),
    ("{kind: range, min: 0, max: 5}", [-1.5, 3, 7], "Widen to min -1.5 and max 7.0"),
    ("{kind: range, max: 2026-01-01}", [date(2026, 2, 1)], "Widen to max 2026-02-01"),
    ("{kind: length, min: 1, max: 2}", ["abc", "a"], "Widen to max 3"),
    ("{kind: not_null}", [None] + [1] * 299, "Tolerate 0.4%"),
    ("{kind: distribution, metric: mean, max: 0}", [0, 0, 1], "Widen to max 0.3334"),
    ("{kind: row_count, min: 3}", [1], "Widen to min 1"),
    ("{kind: freshness, column: x, max_age: 1h}", [datetime(2026, 5, 20, 9, 30)], "Allow 3h"),
]


@pytest.mark.parametrize(("rule", "values", "label"), FIXES)
def test_the_first_fix_makes_the_rule_hold(rule, values, label):
    contract = wb.loads(on_table(rule) if "row_count" in rule or "freshness" in rule else on_x(rule))
    data = pl.DataFrame({"x": pl.Series(values, strict=False)})
    (result,) = contract.check(data, now=NOW).failures
    fix, *_, last = contract.entries[result.id].rule.fixes(result)
    assert (fix.label, last.label) == (label, "Make it a warning")
    assert editing.replace_rule(contract, result.id, fix.rule).check(data, now=NOW).status == "passed"


@pytest.mark.parametrize(
    ("tight", "loose"),
    [
        (wb.AcceptedValues(values=["a"]), wb.AcceptedValues(values=["b", "a"])),
        (wb.RejectedValues(values=["a", "b"]), wb.RejectedValues(values=["a"])),
        (wb.RequiredValues(values=["a", "b"]), wb.RequiredValues(values=["a"])),
        (wb.Range(min=10, max=20), wb.Range(min=9)),
        (wb.Range(max="2026-01-31T12:00"), wb.Range(max="2026-01-31")),
        (wb.Length(max=1), wb.Length(max=2)),
        (wb.Pattern(regex="a"), wb.Pattern(regex="a", match="search")),
        (wb.NotNull(), wb.NotNull(tolerance="1%")),
        (wb.NotNull(), wb.NotNull(where="y > 0")),
        (wb.Unique(skip_nulls=False), wb.Unique()),
        (wb.Expression(sql="a"), wb.Expression(sql="a", skip_nulls=True)),
        (wb.RowCount(min=2), wb.RowCount(min=1)),
        (wb.Distribution(metric="mean", above=2), wb.Distribution(metric="mean", above=1)),
        (wb.Freshness(max_age="90m"), wb.Freshness(max_age="2h")),
        (wb.Drift(max_change="10%"), wb.Drift(max_change="200%")),
    ],
)
def test_a_looser_rule_is_told_from_a_tighter_one(tight, loose):
    assert (loose.shift_from(tight), tight.shift_from(loose)) == (Shift.LOOSER, Shift.TIGHTER)
    assert tight.replace(description="why", severity="warning").shift_from(tight) == Shift.SAME


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (wb.Range(min=0, max=5), wb.Range(min=1, max=6)),
        (wb.Range(min="2026-01-01T00:00"), wb.Range(min="2026-01-01T00:00Z")),
        (wb.Pattern(regex="a"), wb.Pattern(regex="b")),
        (wb.NotNull(tolerance="1%"), wb.NotNull(tolerance="1%", where="y > 0")),
        (wb.Unique(columns=["a"]), wb.Unique(columns=["a", "b"])),
        (wb.Expression(sql="a"), wb.Expression(sql="b")),
        (wb.Reference(dataset="a", key="k"), wb.Reference(dataset="b", key="k")),
        (wb.Distribution(metric="mean", min=1), wb.Distribution(metric="sum", min=1)),
        (wb.Drift(max_change="10%"), wb.Drift(max_change="10%", window=3)),
    ],
)
def test_other_changes_go_both_ways(one, other):
    assert one.shift_from(other) == Shift.BOTH


@pytest.mark.parametrize("name", ["accepted_values", "required_values", "range", "length", "pattern", "distribution"])
def test_a_rule_filled_in_from_the_data_holds_on_it(name):
    kind, data = KINDS[name], wb.sample("orders").select("number", "channel", "agent_id", "ordered").head(40)
    suited = [values for values in data if kind.families is None or family(values.dtype) in kind.families]
    assert suited
    for values in suited:
        contract = wb.Contract(name="t").with_rule(kind(**kind.starting_fields(data, values)), column=values.name)
        assert contract.check(data).status == "passed", contract.to_yaml()
