"""The rows below a header, in a text file or a sheet."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from workbench.sources.cells.base import nulls, only
from workbench.sources.cells.text import Cells
from workbench.sources.headers import Rows, column_names, filled, reach
from workbench.sources.parsing import Part, RawTable
from workbench.words import listing, plural


class HeadedTable(RawTable):
    """Names the columns, leaves out blank rows, and drops empty columns that have no header."""

    def set_header(self, cells: Sequence[str], where: str, above: Rows) -> None:
        self.names, notes = column_names(cells, self.guide, where)
        self._unnamed = [name for name, cell in zip(self.names, cells, strict=True) if not cell.strip()]
        self._used: set[str] = set()
        self._single = reach(cells) == 1
        self._counted = False
        if self.guide.options.header_row:
            above = []  # Nothing was worked out.
        titles = sum(1 for row in above if filled(row))
        self._blank_above = len(above) - titles
        if titles:
            self.notes.append(f"{plural(titles, 'row')} above the header {'is' if titles == 1 else 'are'} left out.")
        self.notes += notes

    def without_blank_rows(self, blocks: Iterable[list[Cells]]) -> Iterator[Part]:
        blank = waiting = 0
        for columns in blocks:
            height = len(columns[0].text)
            keep = _not_blank(columns)
            if self._single:
                # A blank line is a missing value, unless only blank lines follow.
                last = height if keep is None else int(keep.arg_true().max() or 0) + 1 if keep.any() else 0  # type: ignore[arg-type]
                if last and waiting:
                    yield self._part([Cells(nulls(waiting, pl.String)) for _ in columns])
                    waiting = 0
                waiting += height - last
                columns = [
                    Cells(only(text, text != "")[:last], native if native is None else native[:last])
                    for text, native in columns
                ]
            elif keep is not None:
                columns = [
                    Cells(text.filter(keep), native if native is None else native.filter(keep))
                    for text, native in columns
                ]
                blank += height - len(columns[0].text)
            yield self._part(columns)
        if not self._counted:
            self._counted = True
            self._note(self._blank_above + blank + waiting)

    def _part(self, columns: list[Cells]) -> Part:
        named = dict(zip(self.names, columns, strict=True))
        self._used.update(name for name in self._unnamed if (named[name].text.str.strip_chars() != "").any())
        return Part(len(columns[0].text), named.__getitem__)

    def _note(self, blank: int) -> None:
        if blank:
            self.notes.append(f"{plural(blank, 'blank row')} {'is' if blank == 1 else 'are'} left out.")
        if used := [name for name in self._unnamed if name in self._used]:
            self.notes.append(f"Columns without a header are named {listing(used)}.")
        if empty := len(self._unnamed) - len(used):
            self.notes.append(
                f"{plural(empty, 'empty column')} without a header {'is' if empty == 1 else 'are'} left out."
            )

    def columns(self) -> list[str]:
        return [name for name in self.names if name in self._used or name not in self._unnamed]


def _not_blank(columns: list[Cells]) -> pl.Series | None:
    """None where no row is blank."""
    if not all(column.text.has_nulls() for column in columns):
        return None
    keep = pl.DataFrame({str(at): column.text for at, column in enumerate(columns)}).select(
        pl.any_horizontal(pl.all().is_not_null())
    )
    return None if keep.to_series().all() else keep.to_series()
