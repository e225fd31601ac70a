"""The files that a path, a folder or a glob stands for."""

import codecs
import glob
import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import IO, cast
from urllib.parse import unquote

from workbench.errors import DataError
from workbench.sources.batching import reading
from workbench.words import did_you_mean, listing, visible

FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "Parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".ipc", ".feather"), "Arrow"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".psv"), "CSV"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "Excel"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
}
_KNOWN = "Parquet, Arrow, CSV, TSV, TXT, Excel, JSON and JSON Lines files are read, also in .gz or .zip"
_BROKEN_ARCHIVE = (EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError)


@dataclass(eq=False)
class DataFile:
    label: str
    """As the caller wrote it."""
    suffix: str
    """Of the content: `.csv` for `a.CSV.gz`."""
    opener: Callable[[ExitStack], IO[bytes]] | None = None
    """None for what only Polars can reach."""
    path: Path | None = None
    """Where the content lies as it is, unpacked."""
    partition: Mapping[str, str | None] = field(default_factory=dict)
    """The columns that the names of its folders give, as in `year=2026/`."""
    check_unchanged: Callable[[], None] = lambda: None

    @property
    def format(self) -> str:
        return FORMATS[self.suffix]

    @contextmanager
    def reading(self, *errors: type[BaseException], discreet: bool = False) -> Iterator[None]:
        try:
            with reading(self.label, *_BROKEN_ARCHIVE, *errors, discreet=discreet):
                yield
        except DataError:
            self.check_unchanged()  # The better explanation, if it is so.
            raise

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        assert self.opener is not None
        with self.reading(), ExitStack() as stack:
            yield self.opener(stack)

    @contextmanager
    def open_as_utf8(self, encoding: str) -> Iterator[Callable[[int], bytes]]:
        """Gives a function that reads about so many bytes. UTF-8 passes as it is, and is validated where it is used."""
        with self.open() as stream:
            if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
                yield stream.read
                return
            decoder = codecs.getincrementaldecoder(encoding)()
            lines = 1

            def read(size: int) -> bytes:
                nonlocal lines
                while True:
                    content = stream.read(size)
                    try:
                        text = decoder.decode(content, final=not content).encode()
                    except UnicodeError as error:
                        before = content[: getattr(error, "start", 0)].count(b"\n")
                        raise self.undecodable(lines + before, encoding) from None
                    lines += text.count(b"\n")
                    if text or not content:
                        return text

            yield read

    def decode(self, content: bytes, line: int, encoding: str) -> str:
        """Text from what `open_as_utf8` gave, starting on this line."""
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            before = content[: error.start]
            raise self.undecodable(line + (before.count(b"\n") or before.count(b"\r")), encoding) from None

    def undecodable(self, line: int, encoding: str) -> DataError:
        name = encoding.removesuffix("-sig")
        return self.error(line, f"this is not {name} text; set read.encoding to the file's, such as cp1252 or utf-16")

    def error(self, line: int, cause: str) -> DataError:
        return DataError(f"{self.label}, line {line}: {cause}.")


class Location:
    """The files as they were when it was made."""

    def __init__(self, given: str) -> None:
        self._given, self._base = given, Path.cwd()
        with reading(given, ValueError):
            found, self.notes = self._search()
            self._stamps = {path: _stamp(path) for path in found}
        self.files = [self._file(path, *naming) for path, naming in found.items()]
        self.modified_at = datetime.fromtimestamp(max(stamp[0] for stamp in self._stamps.values()) / 1e9, UTC)
        one_format(self.files)

    def _search(self) -> tuple[dict[Path, tuple[str, Sequence[str]]], list[str]]:
        """Each file with its label and the folders that may name partitions; and notes."""
        given = self._given
        written = Path(given if (self._base / given).exists() else os.path.expanduser(given))  # noqa: PTH111
        path = self._base / written
        if path.is_file():
            return {path: (given, ())}, []
        if given and path.is_dir():
            root, matches = written, [written]
        elif path.exists():
            raise DataError(f"{given or repr(given)} is neither a file nor a folder.")
        elif any(sign in given for sign in "*?["):
            root = next(parent for parent in written.parents if (self._base / parent).is_dir())
            pattern = str(written.relative_to(root))
            matches = [root / each for each in glob.glob(pattern, root_dir=self._base / root, recursive=True)]  # noqa: PTH207
        else:
            siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"{given} does not exist{did_you_mean(path.name, siblings[:2_000]) or '.'}")
        if (self._base / root / "_delta_log").is_dir():
            raise DataError(f"{given} is a Delta table, whose files are not all current; pass pl.scan_delta(...).")

        found: dict[Path, tuple[str, Sequence[str]]] = {}
        others = []
        for each in sorted({file for match in matches for file in self._below(match)}):
            steps = each.relative_to(root).parts
            hidden = (
                any(is_hidden(step) and not written.name.startswith(step[0]) for step in steps)
                if root != written
                else any(map(is_hidden, steps))
            )
            if not hidden and _suffix(self._base / each) is not None:
                found[self._base / each] = str(each), steps[:-1] if root == written else each.parts[:-1]
            elif not hidden or (each.suffix.lower() in FORMATS and steps[-1].startswith("_")):
                others.append(each.name)
        if not found:
            raise DataError(f"{given} {'holds' if root == written else 'matches'} no data file. {_KNOWN}.")
        return found, [f"These files are left out: {listing(others)}."] if others else []

    def _below(self, match: Path) -> Iterator[Path]:
        if not (self._base / match).is_dir():
            yield match
            return
        for entry in (self._base / match).iterdir():
            if not entry.name.startswith("."):
                yield from self._below(match / entry.name)

    def _file(self, path: Path, label: str, folders: Sequence[str]) -> DataFile:
        with reading(label, *_BROKEN_ARCHIVE):
            suffix = _suffix(path)
            if not path.stat().st_size:
                raise DataError(f"{label} is empty.")
            if suffix is None:
                raise DataError(f"{label} is of a kind that is not known. {_KNOWN}.")
            if suffix == ".zip":
                file = _zipped(path, label)
            elif suffix == ".gz":
                inner = PurePath(path.stem).suffix.lower()
                file = DataFile(label, inner if inner in FORMATS else ".csv", lambda stack: _gunzipped(path, stack))
            else:
                file = DataFile(label, suffix, lambda stack: stack.enter_context(path.open("rb")), path)
        file.partition = partition_of(folders)
        file.check_unchanged = lambda: self._check(path, label)
        return file

    def _check(self, path: Path, label: str) -> None:
        if not path.exists() or _stamp(path) != self._stamps[path]:
            raise DataError(f"{label} has changed since it was opened; check it again.")

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()
        with reading(self._given):
            if self._search()[0].keys() != self._stamps.keys():
                raise DataError(f"{self._given} has changed since it was opened: it has more files; check it again.")


def is_hidden(name: str) -> bool:
    """Markers such as `_SUCCESS`, dot-files and Excel's locks."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def partition_of(folders: Sequence[str]) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(name): None if value in ("", "__HIVE_DEFAULT_PARTITION__") else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _suffix(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix in FORMATS or suffix == ".zip":
        return suffix
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        start = stream.read(6)
    by_content = {b"PAR1": ".parquet", b"ARROW1": ".arrow"}
    return next(
        (each for mark, each in by_content.items() if start.startswith(mark)), ".gz" if suffix == ".gz" else None
    )


def _gunzipped(path: Path, stack: ExitStack) -> IO[bytes]:
    return cast(IO[bytes], stack.enter_context(gzip.open(path)))


def _zipped(path: Path, label: str) -> DataFile:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if PurePath(member.filename).suffix.lower() in FORMATS
            and not any(step.startswith((".", "__MACOSX")) for step in PurePath(member.filename).parts)
        ]
    if len(members) != 1:
        held = f"several data files ({listing([member.filename for member in members])})" if members else "no data file"
        raise DataError(f"{label} holds {held}; unpack it, and pass one file or the folder.")
    if members[0].flag_bits & 1:
        raise DataError(f"{label} has a password; unpack it first.")

    def opener(stack: ExitStack) -> IO[bytes]:
        return stack.enter_context(stack.enter_context(zipfile.ZipFile(path)).open(members[0]))

    return DataFile(label, PurePath(members[0].filename).suffix.lower(), opener)


def one_format(files: Sequence[DataFile]) -> None:
    if other := next((file for file in files if file.format != files[0].format), None):
        raise DataError(
            f"The files are of different formats: {files[0].label} is {files[0].format}, {other.label} is "
            f"{other.format}. Choose with a glob such as *{files[0].suffix}."
        )


def same_columns(one: DataFile, its_names: Sequence[str], other: DataFile, other_names: Sequence[str]) -> None:
    for has, names, lacks, present in (
        (one, its_names, other, set(other_names)),
        (other, other_names, one, set(its_names)),
    ):
        if absent := [visible(name) for name in names if name not in present]:
            raise DataError(
                f"The files disagree on their columns: {has.label} has {listing(absent)}, which {lacks.label} lacks."
            )
