"""The promise that a proposal holds on its own data, kept by checking it on every row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from workbench.checking import CheckOptions, prepare
from workbench.contract import Contract
from workbench.proposal.margins import allowance
from workbench.proposal.profile import Idea
from workbench.results import Result
from workbench.rules.shapes import RowRule
from workbench.sources import Watch
from workbench.words import listing, plural, visible

_MOST_EXCEPTIONS = 0.05


def verified(
    ideas: Sequence[Idea],
    assemble: Callable[[Sequence[Idea]], Contract],
    batches: Sequence[Any],
    options: CheckOptions,
    watch: Watch,
) -> list[Idea]:
    """The ideas that hold on every batch. One with a few exceptions that the sample missed gets a tolerance."""
    contract = assemble(ideas)
    places = {(idea.path, idea.rule.model_dump_json()): index for index, idea in enumerate(ideas)}
    indexes = {entry.id: places.get((entry.path, entry.rule.model_dump_json())) for entry in contract.entries.values()}
    broken: dict[int, list[Result]] = {}
    for batch in batches:
        ids = [rule_id for rule_id, index in indexes.items() if index is not None]
        for result in prepare(contract, batch, options, watch).run(watch, ids).results:
            if result.broken:
                broken.setdefault(indexes[result.id] or 0, []).append(result)
    mended = (_mended(idea, broken[index]) if index in broken else idea for index, idea in enumerate(ideas))
    return [idea for idea in mended if idea]


def _mended(idea: Idea, results: Sequence[Result]) -> Idea | None:
    if not isinstance(idea.rule, RowRule) or not all(result.violations for result in results):
        return None
    worst = max(results, key=lambda result: (result.violations or 0) / (result.looked_at or 1))
    violations, rows = worst.violations or 0, worst.looked_at or 1
    if violations > (_MOST_EXCEPTIONS + 3 * float(idea.rule.tolerance)) * rows:
        return None
    examples = [visible(sample.text) for sample in worst.samples[:3] if sample.text is not None]
    evidence = f"true but for {violations:,} of {plural(rows, 'row')}"
    evidence += f", such as {listing(examples)}" if examples and idea.rule.kind != "unique" else ""
    tolerance = allowance(violations / rows, rows)
    return replace(idea, rule=idea.rule.replace(tolerance=tolerance, description=evidence)) if tolerance < 1 else None
