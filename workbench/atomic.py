"""Files that are replaced whole or not at all."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from workbench.errors import WorkbenchError


def staged_beside(target: Path) -> Path:
    """A new hidden name that no glob for the target's suffix matches."""
    return target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:12]}.staged")


@contextmanager
def staging(staged: Path, target: Path) -> Iterator[IO[bytes]]:
    """A file to fill, with the owner and permissions of the one that it will replace. It ends up on the disk."""
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with staged.open("wb") as file:
            _take_after(staged, target)
            yield file
            file.flush()
            os.fsync(file.fileno())


def _take_after(staged: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        old = target.stat()
        with suppress(OSError, AttributeError):  # Not every user may, nor every system can.
            os.chown(staged, -1, old.st_gid)
            os.chown(staged, old.st_uid, -1)
        staged.chmod(stat.S_IMODE(old.st_mode))


def swap(staged: Path, target: Path) -> None:
    with writing(target):
        staged.replace(target)
    with suppress(OSError):  # Not every system can sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def write(target: Path, content: bytes) -> None:
    target = target.resolve()
    staged = staged_beside(target)
    try:
        with staging(staged, target) as file:
            file.write(content)
        swap(staged, target)
    finally:
        discard(staged)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turns the system's refusal into an error that names the file."""
    try:
        yield
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        reason = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else reason
        raise WorkbenchError(f"{target} cannot be written: {reason}. What was there is unchanged.") from error
