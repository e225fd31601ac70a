"""The phrases, types and errors that everything else stands on."""

import pickle
from datetime import date, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

import workbench as wb
from workbench import types, words
from workbench.errors import needs_extra
from workbench.results import to_json

SHOWN = {
    words.percent: {
        0: "0%", 1: "100%", 0.00009: "<0.01%", 0.0001: "0.01%", 0.0025: "0.25%", 0.01: "1.0%", 0.099: "9.9%",
        0.1: "10%", 0.99: "99%", 0.995: "99.5%", 0.999: "99.9%", 0.9991: ">99.9%", 1.0005: "100%", 2.5: "250%",
    },
    words.number: {
        10**20: "100,000,000,000,000,000,000", 1234.0: "1,234", 0.1234567: "0.123457", 9999.125: "9,999.12",
        10_000.5: "10,000.50", -10_000.5: "-10,000.50", 1e15: "1e+15", 1e14: "100,000,000,000,000",
    },
    words.span: {
        0.25: "0.2 s", 119: "119 s", 120: "2 min", 7_199: "120 min", 7_200: "2 h", 9_000: "2.5 h", 259_199: "72 h",
        259_200: "3 d",
    },
    words.visible: {
        "a b": "a b", "": "''", " a": "' a'", "a\tb": r"'a\tb'", "a, b": "'a, b'", "x" * 81: "x" * 79 + "…",
    },
    words.cut: {"x" * 80: "x" * 80, "x" * 81: "x" * 79 + "…"},
    words.listing: {"abcdefgh": "a, b, c, d, e, f, g, h", "abcdefghi": "a, b, c, d, e, f, g, h and 1 more"},
    words.first_line: {
        ValueError(" first\nsecond"): "first",
        ValueError(): "ValueError",
        ValueError("regex parse error:\n    (\n    ^\nerror: unclosed group"): "unclosed group",
        ValueError("x" * 301): "x" * 299 + "…",
    },
    to_json: {
        float("nan"): None, float("inf"): "Infinity", float("-inf"): "-Infinity", 0.5: 0.5, Decimal("1E+2"): "100",
        date(2026, 1, 2): "2026-01-02", time(9): "09:00:00", timedelta(seconds=90.5): "90.5s", b"\x01": "0x01",
        (1,): "(1,)",
    },
    types.path_text: {("lines", types.ITEMS, "n"): "lines[].n", ("a",): "a"},
    types.noun: {"integer": "a whole number", "int8": "of type int8"},
    types.declared_for: {
        pl.Float32(): "number", pl.UInt8(): "integer", pl.Categorical(): "string", pl.Decimal(5, 1): "decimal",
        pl.Null(): None, pl.Object(): None,
    },
    types.families_of: {"int8": {"integer"}, "number": {"integer", "float", "decimal"}, "date": {"date"}},
}  # fmt: skip


@pytest.mark.parametrize("function", SHOWN, ids=lambda function: function.__name__)
def test_each_value_reads_as_it_should(function):
    assert {given: function(given) for given in SHOWN[function]} == SHOWN[function]


def test_a_count_agrees_with_its_noun():
    counts = [words.plural(0, "row"), words.plural(1, "row"), words.plural(1_000, "batch", "batches")]
    assert counts == ["0 rows", "1 row", "1,000 batches"]


def test_only_a_near_name_is_suggested_whatever_its_case():
    assert words.did_you_mean("amount", ["id", " AMOUNT "]) == "; did you mean ' AMOUNT '?"
    assert words.did_you_mean("amount", ["id", "about_it"]) == ""


def test_a_missing_extra_gives_the_install_command():
    wanted = r'^no_such_module is not installed: pip install "contract-workbench\[spark\]"$'
    with pytest.raises(wb.WorkbenchError, match=wanted), needs_extra("spark"):
        import no_such_module  # noqa: F401


def test_a_contract_error_has_a_line_for_each_problem_and_can_travel():
    error = pickle.loads(pickle.dumps(wb.ContractError("one", "two")))
    assert (str(error), error.problems) == ("one\ntwo", ("one", "two"))
