"""The rows below a header, in a text file or a sheet."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from workbench.errors import DataError
from workbench.sources.cells.base import nulls, only
from workbench.sources.cells.text import Cells
from workbench.sources.headers import Rows, column_names, filled, reach
from workbench.sources.parsing import Part, RawTable
from workbench.words import listing, plural

_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*$", re.IGNORECASE)
_FOOTER = re.compile(rf"{_TOTAL.pattern}|\s*(notes?|sources?):", re.IGNORECASE)
_LONGEST_FOOTER = 5


def all_footer(where: str) -> DataError:
    return DataError(f"{where} has no header above its footer; correct read.footer_rows.")


class HeadedTable(RawTable):
    """Names the columns, leaves out blank rows, and drops empty columns that have no header."""

    def set_header(self, cells: Sequence[str], where: str, above: Rows) -> None:
        self.names, notes = column_names(cells, self.guide, where)
        self._unnamed = [name for name, cell in zip(self.names, cells, strict=True) if not cell.strip()]
        self._used: set[str] = set()
        self._single = reach(cells) == 1
        if self.guide.options.header_row:
            above = []  # Nothing was worked out.
        titles = sum(1 for row in above if filled(row))
        self._blank_above = len(above) - titles
        if titles:
            self.notes.append(f"{plural(titles, 'row')} above the header {'is' if titles == 1 else 'are'} left out.")
        self.notes += notes
        if footer := self.guide.options.footer_rows:
            self.notes.append(f"{plural(footer, 'row')} at the end {'is' if footer == 1 else 'are'} left out.")

    def without_blank_rows(self, blocks: Iterable[list[Cells]]) -> Iterator[Part]:
        blank = waiting = 0
        last_starts: list[str] = []
        for columns in blocks:
            height = len(columns[0].text)
            keep = _not_blank(columns)
            if self._single:
                # A blank line is a missing value, unless only blank lines follow.
                last = height if keep is None else keep.arg_true()[-1] + 1 if keep.any() else 0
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
            last_starts = (last_starts + _last_starts(columns))[-2 * _LONGEST_FOOTER :]
            yield self._part(columns)
        self._note(self._blank_above + blank + waiting)  # Only the first pass is read to its end.
        self._note_footer(last_starts)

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

    def _note_footer(self, last_starts: list[str]) -> None:
        """A word such as Total that comes earlier too is rather a value."""
        first = next((at for at, cell in enumerate(last_starts) if _FOOTER.match(cell)), 0)
        if first and (rows := len(last_starts) - first) <= _LONGEST_FOOTER:
            rows += self.guide.options.footer_rows or 0
            self.notes.append(f"The table seems to end in a total or a note; if so, set read.footer_rows to {rows}.")

    def columns(self) -> list[str]:
        return [name for name in self.names if name in self._used or name not in self._unnamed]


def _last_starts(columns: list[Cells]) -> list[str]:
    """Of each of the last rows, a total's label or else the first cell that is not empty, if it is near the start."""
    rows = zip(*(column.text.tail(2 * _LONGEST_FOOTER) for column in columns[:3]), strict=True)
    starts = ([cell for cell in row if cell] for row in rows)
    return [next(filter(_TOTAL.match, cells), cells[0] if cells else "") for cells in starts]


def _not_blank(columns: list[Cells]) -> pl.Series | None:
    """None where no row is blank."""
    if not all(column.text.has_nulls() for column in columns):
        return None
    keep = pl.DataFrame({str(at): column.text for at, column in enumerate(columns)}).select(
        pl.any_horizontal(pl.all().is_not_null())
    )
    return None if keep.to_series().all() else keep.to_series()
