"""The rows behind a result, as the editor shows them and as a file."""

from collections.abc import Sequence

import polars as pl

from workbench.editor.live import Judged
from workbench.engine import Check
from workbench.errors import Unevaluable
from workbench.sources import Watch, collect, csv_for_people, open_source

MOST_DOWNLOADED_CELLS = 1_000_000


def page_of_rows(judged: Judged, start: int, size: int, watch: Watch) -> pl.DataFrame:
    return _rows(judged.check, [judged.entry.id], watch, reasons=False, limit=start + size)[start:]


def judged_columns(judged: Judged) -> list[str]:
    """The columns whose cells to highlight."""
    try:
        return [str(path[0]) for path in judged.entry.rule.inputs(judged.entry.path, list(judged.check.source.schema))]
    except Unevaluable:
        return []


def rows_file(check: Check, ids: Sequence[str], watch: Watch) -> tuple[bytes, int, bool]:
    """The rows that violate these rules as CSV, their number, and whether there are more than a browser should get."""
    most = max(1, MOST_DOWNLOADED_CELLS // (len(check.source.schema) + 2))
    rows = _rows(check, ids, watch, reasons=True, limit=most + 1)
    return csv_for_people(rows.head(most)), min(most, rows.height), rows.height > most


def _rows(check: Check, ids: Sequence[str], watch: Watch, *, reasons: bool, limit: int) -> pl.DataFrame:
    rows = check.failing_rows(ids, watch, reasons=reasons, limit=limit)
    return rows if isinstance(rows, pl.DataFrame) else collect(open_source(rows).local(watch))  # Spark's own frame.
