"""Files that are replaced whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workbench.errors import WorkbenchError


def staged_beside(target: Path) -> Path:
    """A new hidden name that no glob for the target's suffix matches."""
    return target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:12]}.staged")


def seal(staged: Path, target: Path) -> None:
    """Put a written file on the disk, with the permissions of the one that it will replace."""
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        with suppress(OSError):  # Only a member of the group may, and some file systems have none.
            if hasattr(os, "chown"):
                os.chown(staged, -1, target.stat().st_gid)
                os.chown(staged, target.stat().st_uid, -1)
        shutil.copymode(target, staged)


def swap(staged: Path, target: Path) -> None:
    staged.replace(target)
    with suppress(OSError):  # Not every system can sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def discard(staged: Path) -> None:
    with suppress(OSError):
        staged.unlink()


def write(target: Path, content: bytes) -> None:
    target = target.resolve()
    staged = staged_beside(target)
    try:
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(content)
            seal(staged, target)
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
        raise WorkbenchError(f"{target} cannot be written: {reason}. What was there is unchanged.") from error
