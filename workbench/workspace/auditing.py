"""Reading the audit log."""

import json
from collections.abc import Callable
from typing import Any

import polars as pl
import sqlalchemy as sa

from workbench.workspace import ledger
from workbench.workspace.tables import audit

_FRAME: dict[str, Any] = {
    "at": pl.Datetime("us", "UTC"),
    "actor": pl.String,
    "action": pl.String,
    "dataset": pl.String,
    "detail": pl.String,
}


def entries(
    connection: sa.Connection, about: str | Callable[[str], bool] | None, limit: int | None, before: int | None = None
) -> list[dict[str, Any]]:
    """The last ones, oldest first: all, those about one dataset, or about those that a function picks."""
    query, dataset = audit.select(), audit.c.dataset
    if callable(about):
        names = connection.scalars(sa.select(dataset).distinct().where(dataset.is_not(None)))
        query = query.where(dataset.in_(list(filter(about, names))))
    elif about is not None:
        query = query.where(dataset == about)
    return ledger.page(connection, query, limit, before)


def as_frame(found: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([each | {"detail": _readable(each["detail"])} for each in found], schema=_FRAME)


def _readable(detail: Any) -> str:
    return json.dumps(detail, ensure_ascii=False).encode(errors="backslashreplace").decode()
