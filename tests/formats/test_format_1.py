"""Exports as the first release wrote them. People keep such files, so those in format_1/ are never written again."""

from pathlib import Path

import pytest

import workbench as wb
from tests.formats.helpers import loaded, plain

FOLDER = Path(__file__).parent / "format_1"
ODCS = ["3.0.2.odcs.yaml", "3.2.0.odcs.yaml"]


def stored(ending):
    return (FOLDER / f"returns.{ending}").read_text("utf-8")


@pytest.mark.parametrize("ending", [*ODCS, "avsc", "proto", "schema.json"])
def test_an_export_of_the_first_release_gives_its_contract(ending):
    assert wb.loads(stored(ending)) == wb.loads(stored("yaml"))


@pytest.mark.parametrize("ending", ODCS)
def test_an_edit_to_an_export_of_the_first_release_still_wins(ending):
    edited = wb.loads(stored(ending).replace("mustBeLessThan: 30", "mustBeLessThan: 40"))
    assert [change.message for change in wb.diff(wb.loads(stored("yaml")), edited).changes] == [
        "weight.distribution: min changed from 0.10 to 0.1",
        "weight.distribution: below changed from 30 to 40",
    ]


def test_an_export_of_a_newer_format_is_refused():
    document, schema = plain(stored(ODCS[0])), plain(stored("avsc"))
    ours = next(each for each in document["customProperties"] if each["property"] == "workbenchContract")
    ours["value"]["format"] = schema["x-workbench"]["format"] = 2
    for each in (document, schema):
        with pytest.raises(wb.ContractError, match="format"):
            loaded(each)
