"""Any small table, as HTML or as aligned text.

A cell is text, a number (grouped, and set to the right), None (empty), a `Mark`, or in HTML a piece of `Markup`.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from markupsafe import Markup

from workbench.render.marks import Mark
from workbench.render.markup import badge, packaged, wrap
from workbench.render.text import printable
from workbench.words import number

Rows: TypeAlias = Iterable[Sequence[object]]


def table_html(
    headers: Sequence[str],
    rows: Rows,
    *,
    title: str = "",
    subtitle: str = "",
    most: int | None = 50,
    styled: bool = True,
) -> Markup:
    """The first `most` rows. With a title it is a card; with `styled=False` it leaves the stylesheet to its page."""
    shown, more = _first(rows, most)
    cells = [[_html(cell) for cell in row] for row in shown]
    values = {"headers": headers, "rows": cells, "right": _numeric(shown, headers), "more": more}
    return wrap(packaged("table.html", title=title, subtitle=subtitle, **values), styled=styled)


def table_text(headers: Sequence[str], rows: Rows, *, most: int | None = None) -> str:
    """The first `most` rows, in columns. Headers that are all empty take no line."""
    from rich.cells import cell_len

    shown, more = _first(rows, most)
    right = _numeric(shown, headers)
    lines = [[printable(_text(cell)) for cell in row] for row in ([headers] if any(headers) else []) + shown]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - cell_len(cell))
        return space + cell if right[index] else cell + space

    text = ["  ".join(padded(*each) for each in enumerate(line) if widths[each[0]]).rstrip() for line in lines]
    return "\n".join(text + ([f"and {more:,} more"] if more else []))


def _first(rows: Rows, most: int | None) -> tuple[list[Sequence[object]], int]:
    every = list(rows)
    return every[:most], len(every) - len(every[:most])


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _numeric(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> list[bool]:
    return [any(_is_number(row[index]) for row in rows) for index in range(len(headers))]


def _text(cell: object) -> str:
    if isinstance(cell, int | float) and _is_number(cell):
        return number(cell)
    return "" if cell is None else str(cell)


def _html(cell: object) -> str:
    return badge(cell) if isinstance(cell, Mark) else cell if isinstance(cell, Markup) else _text(cell)
