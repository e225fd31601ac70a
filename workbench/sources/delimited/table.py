"""A text file's table, in blocks: the plain ones by Polars, the others with care."""

from collections.abc import Iterator

import polars as pl

from workbench.sources.cells.base import only
from workbench.sources.cells.text import Cells
from workbench.sources.delimited.footers import without_footer
from workbench.sources.delimited.layout import SEPARATORS, find_layout, usual_separator
from workbench.sources.delimited.plain import Block, plain_block
from workbench.sources.delimited.records import BadQuote, Record, line_breaks
from workbench.sources.files import DataFile
from workbench.sources.guide import Guide
from workbench.sources.headers import filled
from workbench.sources.parsing import Part
from workbench.sources.rows import HeadedTable
from workbench.words import plural

BLOCK_BYTES = 24 * 2**20
_PIECE_CHARACTERS = 2**16  # Small enough to be decoded within the processor's cache.
_LAYOUT_OPTIONS = "read.separator, read.header_row or read.footer_rows"
_LONGEST_RECORD = 256 * 2**20
_CAREFUL_CELLS = 200_000  # Python's own strings are large, and slow enough to need a tick.


class TextTable(HeadedTable):
    def __init__(self, file: DataFile, guide: Guide) -> None:
        super().__init__(file, guide)
        top = self._top()
        layout = find_layout(top, file, guide)
        self._dialect, self._header, self._width = layout.dialect, layout.header, layout.width
        self._check_header_quotes(top)

        separator = self._dialect.separator
        self.origin.dot_by_default = separator == ","
        if separator not in (usual_separator(file), guide.options.separator_character):
            self.notes.append(f"The separator is {SEPARATORS.get(separator, repr(separator))}.")
        if self._dialect.spaced:
            self.notes.append("The space after each separator is left out.")
        cells = [*self._header.cells, ""][: self._width]
        self.set_header(cells, f"{file.label}, line {self._header.line}", layout.above)

    def _pieces(self, size: int) -> Iterator[str]:
        pieces = self.file.lines(self.guide.options.encoding, size, _LONGEST_RECORD)
        return without_footer(pieces, self.file, self.guide.options) if self.guide.options.footer_rows else pieces

    def _top(self) -> str:
        """Enough whole lines to find the header among them."""
        top, lacking = "", 100 + (self.guide.options.header_row or 0)
        for piece in self._pieces(_PIECE_CHARACTERS):
            top, lacking = top + piece, lacking - line_breaks(piece)
            if lacking < 0 or len(top) > _LONGEST_RECORD:
                break
        return top

    def _check_header_quotes(self, top: str) -> None:
        """The search for the header lets bad quotes pass."""
        try:
            next(self._dialect.records(top, self._header.line, self._header.start))
        except BadQuote as error:
            raise self.file.error(error.line, str(error)) from None

    def parts(self) -> Iterator[Part]:
        return self.without_blank_rows([Cells(column) for column in block] for block in self._blocks())

    def _body(self) -> Iterator[bytes]:
        """What follows the header, as the UTF-8 that Polars takes."""
        skip = self._header.end
        with self.file.reading(UnicodeError):  # A few codecs can spell half a character.
            for piece in self._pieces(min(_PIECE_CHARACTERS, BLOCK_BYTES)):
                if skip < len(piece):
                    yield piece[skip:].encode()
                skip = max(skip - len(piece), 0)

    def _blocks(self) -> Iterator[list[pl.Series]]:
        body, line, pending = self._body(), self._header.next_line, b""
        while more := _taken(body, max(BLOCK_BYTES, len(pending))):
            pending = b"".join([pending, *more])
            del more
            block = self._block(_whole_lines(pending), line)
            pending, line = pending[block.size :], line + block.lines
            yield block.cells
            if len(pending) > _LONGEST_RECORD:
                raise self.file.error(line, "the row is longer than 256 MB; a quote may be unclosed")
        if pending or line == self._header.next_line:
            yield self._careful_block(pending, line, last=True).cells

    def _block(self, data: bytes, line: int) -> Block:
        block = plain_block(data, self._dialect, self._width)
        if block is None or self._is_suspect(block.cells):
            return self._careful_block(data, line, last=False)
        return block

    def _is_suspect(self, cells: list[pl.Series]) -> bool:
        """Whether the careful way may refuse a row, and should be left to name its line."""
        if self._width > len(self._header.cells) and cells[-1].count():
            return True
        repeats = (
            column.eq_missing(name or None).any()
            for column, name in zip(cells[1:], self._header.cells[1:], strict=False)
        )
        first = self._header.cells[0]
        return self._width > 1 and all(repeats) and (not first or cells[0].str.ends_with(first).any())

    def _careful_block(self, data: bytes, line: int, *, last: bool) -> Block:
        text = data.decode()
        frames, rows = [], []
        end, next_line = 0, line
        try:
            for record in self._dialect.records(text, line):
                rows.append(self._checked(record))
                end, next_line = record.end, record.next_line
                if len(rows) * self._width >= _CAREFUL_CELLS:
                    self.guide.watch.tick()
                    frames.append(self._frame(rows))
                    rows = []
        except BadQuote as error:
            if last or not error.unclosed:
                raise self.file.error(error.line, str(error)) from None
        cells = pl.concat([*frames, self._frame(rows)], rechunk=True).get_columns()
        if self._width > 1:
            cells = [only(column, column != "") for column in cells]
        return Block(cells, len(data) - len(text[end:].encode()), next_line - line)

    def _frame(self, rows: list[list[str] | list[None]]) -> pl.DataFrame:
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        return pl.DataFrame([pl.Series(str(at), column, pl.String) for at, column in enumerate(columns)])

    def _checked(self, record: Record) -> list[str] | list[None]:
        cells, header = record.cells, self._header.cells
        if len(cells) != self._width:
            if not filled(cells) or cells == ["\x1a"]:  # Old programs end a file with Ctrl-Z.
                return [None] * self._width
        elif self._width > 1 and cells[1 : len(header)] == header[1:] and cells[0].lstrip("\ufeff") == header[0]:
            raise self.file.error(record.line, "the header is repeated here; remove it, or pass the parts as a folder")
        elif len(cells) <= len(header) or not cells[-1].strip():
            return cells
        cause = (
            f"the row has {plural(len(cells), 'cell')}, but the header on line {self._header.line} has {len(header)}"
        )
        if len(cells) == len(header):
            cause = f"the row has {plural(len(cells), 'cell')}, but the rows before it have {self._width}"
        advice = "quote cells that hold the separator" if len(cells) > len(header) else "see if the file is cut short"
        raise self.file.error(record.line, f"{cause}; {advice}, or set {_LAYOUT_OPTIONS}")


def _taken(pieces: Iterator[bytes], size: int) -> list[bytes]:
    """The next pieces, until they have so many bytes."""
    taken = []
    while size > 0 and (piece := next(pieces, None)):
        taken.append(piece)
        size -= len(piece)
    return taken


def _whole_lines(data: bytes) -> bytes:
    """A last line without its end would keep all of the block from Polars."""
    return data if data.endswith((b"\n", b"\r")) else data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
