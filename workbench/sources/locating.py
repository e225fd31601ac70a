"""The files that a path, a folder or a glob stands for."""

import glob
import gzip
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import IO, cast

from workbench.errors import DataError
from workbench.sources.batching import reading
from workbench.sources.files import BROKEN_ARCHIVE, FORMATS, DataFile, is_hidden, partition_of
from workbench.words import did_you_mean, listing

_KNOWN = "Parquet, Arrow, CSV, TSV, TXT, Excel, JSON and JSON Lines files are read, also in .gz or .zip"


class Location:
    """The files as they were when it was made."""

    def __init__(self, given: str) -> None:
        self._given, self._base = given, Path.cwd()
        with reading(given, ValueError):
            found, self.notes = self._search()
            self._stamps = {path: _stamp(path) for path in found}
        self.files = [self._file(path, *naming) for path, naming in found.items()]
        self.modified_at = datetime.fromtimestamp(max(stamp[0] for stamp in self._stamps.values()) / 1e9, UTC)
        _one_format(self.files)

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
        with reading(label, *BROKEN_ARCHIVE):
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


def _one_format(files: Sequence[DataFile]) -> None:
    if other := next((file for file in files if file.format != files[0].format), None):
        raise DataError(
            f"The files are of different formats: {files[0].label} is {files[0].format}, {other.label} is "
            f"{other.format}. Choose with a glob such as *{files[0].suffix}."
        )
