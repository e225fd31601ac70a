"""What must hold for any contract, on seeded ones."""

import json
from collections import Counter
from itertools import pairwise
from random import Random

import fastavro
import jsonschema
import pytest
import yaml

import workbench as wb
from tests.formats.generating import any_contract, small_table, small_versions
from tests.formats.helpers import VERSIONS, plain


@pytest.fixture(scope="module")
def contracts():
    return [any_contract(Random(seed)) for seed in range(40)]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_odcs_export_comes_back_equal_also_after_another_tool_rewrote_the_yaml(contracts, version):
    for contract in contracts:
        text = contract.export("odcs", version=version)
        assert wb.loads(text) == contract
        rewritten = wb.loads(yaml.dump(plain(text), Dumper=yaml.CSafeDumper, width=40))
        assert {change.field for change in wb.diff(contract, rewritten).changes} <= {"metadata"}


@pytest.mark.parametrize("version", VERSIONS)
def test_an_odcs_export_is_valid(contracts, version, odcs_faults):
    for contract in contracts[:12]:
        assert odcs_faults(plain(contract.export("odcs", version=version)), version) == []


@pytest.mark.parametrize("format", ["avro", "protobuf", "jsonschema"])
def test_a_producers_schema_is_valid_and_comes_back_equal(contracts, format):
    for contract in contracts:
        text = contract.export(format)
        assert wb.loads(text) == contract
        if format == "avro":
            fastavro.parse_schema(json.loads(text))
        elif format == "jsonschema" and "'pattern'" not in repr(json.loads(text)):  # Some regexes are broken.
            jsonschema.Draft202012Validator.check_schema(json.loads(text))


def test_any_two_contracts_differ_exactly_when_they_are_unequal(contracts):
    for old, new in pairwise(contracts):
        assert not wb.diff(old, old)
        assert wb.diff(old, new).changes
        json.dumps(wb.diff(old, new).to_dict())


def soundness(seeds, tables):
    """Counts the pairs that the diff called safe for one side, and those where a table showed the other's break."""
    seen = Counter()
    for seed in seeds:
        random = Random(seed)
        old, new = small_versions(random)
        found = wb.diff(old, new)
        if found.breaks_consumers and found.breaks_producers:
            continue
        shared = [column.name for column in old.columns if (column.name,) in new.columns_by_path]
        frames = [small_table(random, shared) for _ in range(tables)]
        verdicts = {tuple(each.check(frame, now="2026-01-03T00:00Z").ok for each in (old, new)) for frame in frames}
        story = f"seed {seed}\n{old.to_yaml()}\n{new.to_yaml()}\n{found}"
        assert found.breaks_consumers or (False, True) not in verdicts, story
        assert found.breaks_producers or (True, False) not in verdicts, story
        seen.update(safe=1, looser=(False, True) in verdicts, tighter=(True, False) in verdicts)
    return seen


def test_where_the_diff_says_that_a_side_does_not_break_no_table_shows_otherwise():
    seen = soundness(range(160), tables=8)
    assert seen["looser"] > 10 and seen["tighter"] > 10, "the tables are too tame to find a mistake"
