"""What a refusal past each limit costs, and how the cost grows below the limits.

Run: python benchmarks/limits.py
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
import processes

import workbench as wb


def on_x(*rules: str) -> str:
    return "name: t\ncolumns:\n  - name: x\n    rules:\n" + "".join(f"      - {rule}\n" for rule in rules)


def condition(sql: str) -> str:
    return "name: t\ntable:\n  - " + json.dumps({"kind": "expression", "sql": sql})


def aliases() -> str:
    lines = [f"  k{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 10)}]" for n in range(12)]
    return "name: t\nmetadata:\n" + "\n".join(lines)


PAST_A_LIMIT = {
    "10 MB": "name: t\n#" + "x" * 200_000_000,
    "30 levels": "name: t\nmetadata: " + "[" * 1_000_000 + "]" * 1_000_000,
    "nodes, by aliases": aliases(),
    "nodes, written out": "name: t\nmetadata:\n  a: [" + "[[x], y], " * 300_000 + "]",
    "20,000 rules": on_x(*["{kind: range, min: 0}"] * 100_000),
    "50,000 values": on_x(f"{{kind: accepted_values, values: {list(range(900_000))}}}"),
    "2,000 characters of regex": on_x(f"{{kind: pattern, regex: {'a' * 5_000_000}}}"),
    "10,000 characters of SQL": condition("x" + " IS NULL" * 20_000),
    "500 operators": condition("x" + "+x" * 4_900 + ">0"),
    "functions 8 deep": condition("NULLIF(" * 90 + "x" + ", 0)" * 90 + " > 0"),
}


def many_rules(count: int) -> tuple[str, pl.DataFrame]:
    return on_x(*(f"{{kind: range, min: -{n}}}" for n in range(count))), pl.DataFrame({"x": range(1_000)})


def many_columns(count: int) -> tuple[str, pl.DataFrame]:
    columns = "".join(f"  - {{name: c{n}, type: integer, rules: [{{kind: not_null}}]}}\n" for n in range(count))
    return f"name: t\ncolumns:\n{columns}", pl.DataFrame({f"c{n}": range(1_000) for n in range(count)})


def many_values(count: int) -> tuple[str, pl.DataFrame]:
    return on_x(f"{{kind: accepted_values, values: {list(range(count))}}}"), pl.DataFrame({"x": range(1_000)})


def round_trip(text: str, data: pl.DataFrame) -> float:
    start = time.process_time()
    contract = wb.loads(text)
    assert contract.check(data).ok
    contract.to_yaml()
    return time.process_time() - start


def growth(make: Callable[[int], tuple[str, pl.DataFrame]], most: int) -> None:
    small, large = (min(round_trip(*make(count)) for _ in range(2)) for count in (most // 10, most))
    print(f"{make.__name__}: {most // 10:,} in {small:.2f} s, {most:,} in {large:.2f} s: {large / small:.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        contract, data = Path(folder, "c.yaml"), Path(folder, "d.parquet")
        pl.DataFrame({"x": [1]}).write_parquet(data)
        for limit, text in PAST_A_LIMIT.items():
            contract.write_text(text)
            cost = processes.workbench("check", contract, data)
            assert cost.status, f"{limit} was not refused"
            print(f"past {limit}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB (the whole command)")
    growth(many_rules, 20_000)
    growth(many_columns, 10_000)
    growth(many_values, 50_000)
