"""A sheet of a workbook, as cells of text that remember which of them were numbers or dates."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Literal

import polars as pl

from workbench.errors import DataError
from workbench.sources.cells.base import only
from workbench.sources.cells.text import Cells, TextColumn
from workbench.sources.files import DataFile
from workbench.sources.frames import waited_for
from workbench.sources.guide import Guide
from workbench.sources.headers import filled, find_header
from workbench.sources.parsing import Part
from workbench.sources.rows import HeadedTable, all_footer
from workbench.words import did_you_mean, listing

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_ERRORS = {
    "Div0": "#DIV/0!",
    "NA": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}
_UNSHOWN = "########"
"""What Excel shows for a date beyond its calendar."""
_TOP_ROWS = 500
_LIKELY_DURATIONS = timedelta(days=1), timedelta(days=3_650)


class SheetTable(HeadedTable):
    def __init__(self, file: DataFile, guide: Guide) -> None:
        import fastexcel

        super().__init__(file, guide)
        with file.open() as stream, file.reading(fastexcel.FastExcelError, discreet=guide.discreet):
            self._book: ExcelReader = fastexcel.read_excel(stream.read())
            self._sheet, text = self._choose()
            where = f"{file.label}, sheet {self._sheet!r}"
            text = _without_footer(text, guide.options.footer_rows, where)
            rows = _top(text, _TOP_ROWS + (guide.options.header_row or 0))
            index = self._header_index(rows, where)
            body = slice(index + 1, text.height)
            # As text, a number is cut to nine decimals, and nothing tells it from text that looks like one.
            numbers, truths, lengths = (self._load(dtype).to_polars() for dtype in ("float", "boolean", "duration"))
        header = [cell.removesuffix(" 00:00:00") for cell in rows[index]]
        self.set_header(header, f"{where}, row {index + 1}", rows[:index])
        self._styles = {name: guide.style(name) for name in self.names}
        for name in self._undeclared_durations(index + 1, lengths[body]):
            self._styles[name] = replace(self._styles[name], declared="duration")
        self._cells = [
            _cells(self._styles[name].declared, *(column[body].alias("") for column in views))
            for name, *views in zip(self.names, text, numbers, truths, lengths, strict=True)
        ]
        if len(header) > 1:
            repeats = text[body].select(
                pl.all_horizontal(pl.nth(at).fill_null("") == cell for at, cell in enumerate(rows[index]))
            )
            if len(found := repeats.to_series().arg_true()):
                raise DataError(f"{where}, row {index + 2 + found[0]}: the header is repeated here; remove it.")
        del self._book

    def reader(self, name: str) -> TextColumn:
        return TextColumn(self._styles.get(name) or self.guide.style(name))

    def _undeclared_durations(self, above: int, lengths: pl.DataFrame) -> list[str]:
        """36:00 and noon on 1 January 1900 are the same number. Only a column's inferred type tells them apart."""
        import fastexcel

        doubtful = [
            at
            for at, (name, column) in enumerate(zip(self.names, lengths, strict=True))
            if self._styles[name].declared is None and column.is_between(*_LIKELY_DURATIONS).any()
        ]
        if doubtful:
            with suppress(fastexcel.FastExcelError):  # It infers nothing from a column of mixed cells.
                load = partial(self._book.load_sheet, self._sheet, header_row=None, schema_sample_rows=None)
                load = partial(load, skip_rows=above, use_columns=lambda column: column.index in doubtful)
                sheet = waited_for(load, self.guide.watch)
                return [self.names[each.index] for each in sheet.selected_columns if each.dtype == "duration"]
        return []

    def _load(self, dtype: Literal["string", "float", "boolean", "duration"]) -> "ExcelSheet":
        self.guide.watch.tick()
        load = partial(self._book.load_sheet, self._sheet, header_row=None, skip_rows=0, dtypes=dtype, eager=False)
        return waited_for(load, self.guide.watch)

    def _text(self, sheet: str) -> tuple[pl.DataFrame, bool]:
        """All cells, with errors as Excel shows them; and whether the sheet is visible."""
        self._sheet = sheet
        loaded = self._load("string")
        if not loaded.width:
            return pl.DataFrame(), False
        batch, errors = loaded.to_arrow_with_errors()
        columns = pl.DataFrame(batch).get_columns()
        by_column: dict[int, dict[int, str]] = {}
        for error in errors.errors if errors else ():
            row, column = error.offset_position
            name = error.detail.rpartition("(")[2].rstrip(")'")
            by_column.setdefault(column, {})[row] = _ERRORS.get(name, _UNSHOWN)
        for column, texts in by_column.items():
            columns[column] = columns[column].scatter(list(texts), list(texts.values()))
        return pl.DataFrame([only(column, column != "") for column in columns]), loaded.visible == "visible"

    def _choose(self) -> tuple[str, pl.DataFrame]:
        """The sheet asked for, else the first that has the declared names, else the first with anything on it."""
        names, asked = self._book.sheet_names, self.guide.options.sheet
        if asked is not None:
            if asked not in names:
                advice = did_you_mean(asked, names) or f"; set read.sheet to one of {listing(names)}."
                raise DataError(f"{self.file.label} has no sheet {asked!r}{advice}")
            return asked, self._text(asked)[0]
        best: tuple[tuple[bool, bool, int], str, pl.DataFrame] | None = None
        for name in names:
            text, visible = self._text(name)
            header = find_header(_top(text, _TOP_ROWS), self.guide)
            merit = header is not None, visible, header.declared_names if header else 0
            if best is None or merit > best[0]:
                best = merit, name, text
            if merit == (True, True, len(self.guide.columns)):
                break
        if best is None:
            raise DataError(f"{self.file.label} is empty: it has no sheet.")
        if others := [repr(name) for name in names if name != best[1]]:
            self.notes.append(f"The sheet {best[1]!r} is read; for another ({listing(others)}), set read.sheet.")
        return best[1], best[2]

    def _header_index(self, rows: list[list[str]], where: str) -> int:
        if given := self.guide.options.header_row:
            if given > len(rows) or not filled(rows[given - 1]):
                raise DataError(f"{where} has no header in row {given}; correct read.header_row.")
            return given - 1
        header = find_header(rows, self.guide)
        if header is None:
            raise DataError(f"{where} is empty: it has no header.")
        return header.index

    def parts(self) -> Iterator[Part]:
        return self.without_blank_rows([self._cells])


def _top(text: pl.DataFrame, rows: int) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.head(rows).rows()]


def _without_footer(text: pl.DataFrame, rows: int | None, where: str) -> pl.DataFrame:
    if not rows or text.is_empty():
        return text
    used = text.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    if len(used) <= rows:
        raise all_footer(where)
    return text.head(used[-rows])


def _cells(declared: str | None, text: pl.Series, numbers: pl.Series, truths: pl.Series, lengths: pl.Series) -> Cells:
    """Only numbers and Booleans can be loaded as Boolean, and only dates and times as a duration."""
    is_truth = (truths.is_not_null() & text.is_in(["true", "false"])).fill_null(False)
    is_number = truths.is_not_null() & ~is_truth
    is_moment = lengths.is_not_null()
    whole = only(numbers, (numbers == numbers.floor()) & (numbers.abs() < 2**53)).cast(pl.Int64).cast(pl.String)
    text = whole.fill_null(numbers.cast(pl.String)).zip_with(is_number, text)
    text = text.str.to_uppercase().zip_with(is_truth, text)
    if is_moment.any():
        if declared == "duration":
            moments = lengths.dt.to_string("iso")
        else:
            # A time of day is stored as one on the day before the calendar starts.
            moments = text.str.strip_prefix("1899-12-31 ").str.strip_suffix(" 00:00:00")
        text = moments.zip_with(is_moment, text)
    # Where dates are declared, a number such as 20260331 is someone's spelling of one.
    return Cells(text, is_moment if declared in ("date", "datetime") else is_number | is_moment)
