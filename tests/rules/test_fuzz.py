"""Mangled contracts, durations and SQL give a result or a `WorkbenchError`, and nothing else.

WORKBENCH_FUZZ=100000 runs the long version.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from random import Random

import workbench as wb
from tests.engine.cases import SORTS, make_case
from tests.rules.test_sql import DATA, TRUE
from workbench.rules import KINDS

TURNS = int(os.environ.get("WORKBENCH_FUZZ", 400))
CONTRACT = (Path(__file__).parents[1] / "every_kind.yaml").read_text()
YAML_BITS = [
    *"{}[]:,-&*!|>'\"#%@`?~\\\n\t ",
    "<<",
    "&a ",
    "*a",
    "null",
    "!!str ",
    "1e999",
    "\x00",
    "é",
    "---\n",
    "- ",
    "9" * 5_000,
]
YAML_BITS += [*KINDS, "items: ", "fields: ", "rules: ", "kind: ", "id: ", "type: ", "read: ", "metadata: ", "{}", "[]"]
SQL_BITS = [
    *"()[],.'\"`;*+-/%^<>=!~|&:{}$?@#\\",
    *DATA.columns,
    "NULL",
    "NOT",
    "IN",
    "IS",
    "CASE",
    "END",
    "AS",
    "INTERVAL",
    "''",
]
SQL_BITS += [
    "0",
    "-1",
    "1e400",
    "9" * 40,
    "0.000000000000000000001",
    "'9999-12-31'",
    "'x'",
    "DECIMAL(99, 50)",
    "INT[]",
    "ANY",
]
TIME_BITS = [*"0159.-+:TPWDHMSZsmhdwe% ", "2026-03-29", "0001-01-01", "9999-12-31", "23:59:59", "inf", "9" * 19, "٣"]


def mangled(text, bits, random, most=3):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(random.randint(1, most)):
        at = random.randrange(len(words) + 1)
        words[at : at + random.choice([0, 1, 1, 2])] = random.choice(
            [[], [random.choice(bits)], random.choices(words or bits)]
        )
    return "".join(words)


def test_a_mangled_contract_is_refused_or_works_and_survives_a_save():
    data, loaded = wb.sample("orders").head(20), 0
    for seed in range(TURNS):
        try:
            contract = wb.loads(mangled(CONTRACT, YAML_BITS, Random(seed)))
        except wb.ContractError:
            continue
        loaded += 1
        assert wb.loads(contract.to_yaml()) == contract, seed
        assert len(contract.check(data).to_dict()["results"]) == len(contract.entries), seed
    assert loaded > TURNS // 20


def test_mangled_sql_has_an_outcome():
    conditions, outcomes = [each for line in TRUE.strip().splitlines() for each in line.split("; ")], set()
    for seed in range(TURNS * 3):
        random = Random(seed)
        sql = mangled(random.choice(conditions), SQL_BITS + re.findall(r"[A-Z_]{3,}", TRUE), random, most=2)
        with suppress(wb.ContractError):
            contract = wb.Contract(name="t", timezone="Europe/Rome", table=[wb.Expression(sql=sql)])
            outcomes.add(contract.check(DATA).results[0].outcome)
    assert outcomes == {"passed", "failed", "unevaluable"}


def test_mangled_durations_and_bounds_have_an_outcome():
    texts, outcomes = ["26h", "1.5d", "P1DT2H", *(text for sort in SORTS.values() for text in sort[2])], set()
    for seed in range(TURNS):
        random = Random(seed)
        case, text = make_case(seed), mangled(random.choice(texts), TIME_BITS, random, most=2)
        for rule in (
            {"kind": "range", "min": text},
            {"kind": "range", "max": text},
            {"kind": "accepted_values", "values": [text]},
        ):
            with suppress(wb.ContractError):
                columns = [{"name": name, "rules": [rule]} for name in case.frame.columns]
                contract = wb.Contract(name="t", timezone=case.contract["timezone"], columns=columns)
                outcomes |= {result.outcome for result in contract.check(case.frame)}
        with suppress(wb.ContractError):
            rules = [wb.Freshness(max_age=text, column=name) for name in case.frame.columns]
            outcomes |= {result.outcome for result in wb.Contract(name="t", table=rules).check(case.frame)}
    assert outcomes == {"passed", "failed", "unevaluable"}
