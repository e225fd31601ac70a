"""What was released stays. No script writes `public_surface.txt`: lines are added to it, and never changed."""

import runpy
from pathlib import Path

import pytest

import workbench as wb

HERE = Path(__file__).parent
PINNED = set((HERE / "public_surface.txt").read_text("utf-8").splitlines())


@pytest.fixture(scope="module")
def promises():
    sections = runpy.run_path(str(HERE.parent / "docs" / "surface.py"))["SECTIONS"]
    return {promise for items in sections.values() for item in items() for promise in item.promises}


def test_nothing_that_was_released_is_gone_or_changed(promises):
    assert sorted(PINNED - promises) == [], "programs rely on these; bring them back"


def test_nothing_becomes_public_by_accident(promises):
    assert sorted(promises - PINNED) == [], "make these private, or promise them for good in public_surface.txt"


def test_completion_offers_what_is_public_and_nothing_else():
    contract = wb.loads("{name: t, columns: [{name: x}]}")
    public = {line.removeprefix("contract.").partition("(")[0] for line in PINNED if line.startswith("contract.")}
    offered = {name for name in dir(contract) if not name.startswith("_")}
    assert offered == {name for name in public if name.isidentifier()} | set(wb.Contract.model_fields)
    assert dir(wb) == sorted([*wb.__all__, "__version__"])
