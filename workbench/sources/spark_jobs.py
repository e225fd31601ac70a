"""Spark jobs that stop when a watch says so, and fail in a line."""

import re
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import polars as pl
from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark import inheritable_thread_target
from pyspark.errors import PySparkException, PythonException

from workbench.errors import DataError, needs_extra
from workbench.sources.base import Watch
from workbench.words import cut

_MISMATCH = "An executor differs from the driver"
_INSTALL = "Install the same contract-workbench[spark] and Polars on the driver and on every executor."


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    """PySpark asks for pandas and doubts version 3, but nothing here passes through pandas."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        yield


def on_executors(frame: Any, function: Callable[[Iterator[Any]], Iterator[Any]], schema: str) -> Any:
    """`mapInArrow`, on executors that judge and hash as the driver does."""
    ours = _fingerprint()

    def guarded(batches: Iterator[Any]) -> Iterator[Any]:
        # Keys that hash differently would never meet, and their duplicates would pass.
        if (theirs := _fingerprint()) != ours:
            raise DataError(f"{_MISMATCH}: it has {theirs}, not {ours}")
        return function(batches)

    with needs_extra("spark"), without_pandas_warning():
        import pandas  # noqa: F401

        return frame.mapInArrow(guarded, schema)


def _fingerprint() -> str:
    probe = pl.DataFrame({"number": [1], "text": ["a"]}).hash_rows(seed=1).item()
    return f"contract-workbench {version('contract-workbench')} and Polars {pl.__version__} (hash {probe:x})"


@contextmanager
def jobs(session: Any, watch: Watch | None, *, discreet: bool) -> Iterator[Callable[[Callable[[], Any]], Any]]:
    """Gives a function that runs an action on a thread of its own, under a tag by which it can be cancelled."""
    watch, tag = watch or Watch(), f"workbench-{uuid.uuid4().hex}"
    thread = ThreadPoolExecutor(1, thread_name_prefix="workbench-spark")

    def run(action: Callable[[], Any]) -> Any:
        watch.tick()
        # It inherits the caller's job group, scheduler pool and tags.
        job = thread.submit(inheritable_thread_target(session)(lambda: tagged(action)))
        try:
            while wait([job], timeout=0.1).not_done:
                watch.tick()
        except BaseException:
            session.interruptTag(tag)
            ThreadPoolExecutor(1).submit(keep_cancelling, job)
            raise
        return job.result()

    def tagged(action: Callable[[], Any]) -> Any:
        session.addTag(tag)
        return action()

    def keep_cancelling(job: Any) -> None:
        """An action that was still being planned has no job to cancel yet, and one action may start several."""
        while wait([job], timeout=0.2).not_done:
            session.interruptTag(tag)

    try:
        with failing_briefly(discreet=discreet):
            yield run
    finally:
        thread.shutdown(wait=False)


@contextmanager
def failing_briefly(*, discreet: bool) -> Iterator[None]:
    """Spark's failure as a `DataError`. Its words may quote cells, so `discreet` keeps only the error's class."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        text = str(getattr(error, "java_exception", None) or error).strip()
        if found := re.search(rf"No module named '(workbench|polars)'|{_MISMATCH}: it has .*", text):
            problem = f"An executor lacks {found[1]}" if found[1] else found[0]
            raise DataError(f"{problem}. {_INSTALL}") from None
        named = re.search(r"\[([A-Z_.]{5,})\].*", text)
        if discreet:
            name = named[1] if named else type(error).__name__
            raise DataError(f"The Spark frame cannot be read: {name} (details may hold masked values).") from None
        lines = text.splitlines() or [type(error).__name__]
        reason = lines[-1] if isinstance(error, PythonException) else named[0] if named else lines[0]
        raise DataError(f"The Spark frame cannot be read: {cut(reason, 300).rstrip('.')}.") from error
