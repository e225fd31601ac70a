"""The editor with no widgets: a draft over some data, and its results. `recording` takes it to the workspace."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import polars as pl

from workbench import render
from workbench.changes import Diff, diff
from workbench.checking import CheckOptions, watching
from workbench.contract import Contract
from workbench.editor.draft import Draft, same
from workbench.editor.jobs import PATIENCE, Jobs, Lookups
from workbench.editor.live import Live
from workbench.editor.messages import Notice, Question
from workbench.editor.stored import Stored
from workbench.editor.table import is_small
from workbench.errors import CheckTimeout, DataError, WorkbenchError
from workbench.proposal import proposed
from workbench.report import Report
from workbench.rules import ReadOptions
from workbench.sources import Watch
from workbench.words import first_line, span
from workbench.workspace import Backstage, Workspace

TIMEOUT = 120.0
_PROPOSING = "Proposing rules"
_TOO_LATE = Notice("none", "You began before the proposal was ready; “Propose” offers its rules.")


class Session:
    def __init__(self, name: str, workspace: Workspace, options: CheckOptions) -> None:
        self.name = name
        self.workspace = workspace
        self.backstage = Backstage(workspace)
        self.options = options
        self.notice: Notice | None = None
        self.question: Question | None = None
        self.stored = Stored(workspace, name)
        timeout = options.get("timeout")
        self.jobs = Jobs(TIMEOUT if timeout is None else timeout, self.fail)
        self.lookups = Lookups(self.jobs)
        self.live = Live(self.jobs, self.unrecorded, options.get("storage_options"))
        saved = self.stored.contract()
        self.draft = Draft(saved or Contract(name=name), saved, self.stored.draft_file, self.stored.write_draft)
        self._changes: tuple[Contract | None, Contract, Diff] | None = None
        self._last_proposal: Contract | None = None

    def open(self, data: Any, start: Contract | None, read: Mapping[str, Any]) -> None:
        """Edits that were left unsaved come first, then `start`, the saved contract, and a proposal.

        `read` keys go into whichever it is.
        """
        with self.jobs.lock:
            if start is not None:
                self.draft.begin_with(start)
            recovered = False
            with self.attempt():
                recovered = self.draft.recover()
            if recovered:
                self.notice = Notice("none", "Your unsaved edits are back as you left them.")
            if read:
                take = self.draft.change if recovered else self.draft.begin_with
                take(self.contract.replace(read=self.contract.read.replace(**read)))
            if data is not None and not (recovered or start or self.draft.base):
                patience = None if is_small(data) else 0
                self.jobs.start("opening", self._proposing(data), self._begin, label=_PROPOSING, patience=patience)
                self._raise_data_error()
            self.use(data)

    @property
    def contract(self) -> Contract:
        return self.draft.contract

    @property
    def opening(self) -> bool:
        return self.jobs.is_running("opening")

    @property
    def changes(self) -> Diff:
        """The unsaved edits; none before the first save."""
        return self._diff(self.draft.base, self.contract)

    def count_changes(self) -> int:
        """Their number, which may lag for a moment: comparing two wide contracts must not hold up an edit."""
        base, contract = self.draft.base, self.contract
        if base is None or not self.draft.unsaved:
            return 0
        return self.lookups.get("changes", base, contract, lambda _: len(self._diff(base, contract).changes)) or 1

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """What goes wrong inside becomes a notice: an error in a widget's handler would show nowhere."""
        with self.jobs.lock:
            try:
                yield
            except (Exception, pl.exceptions.PanicException) as error:
                self.fail(error)

    def fail(self, error: BaseException) -> None:
        if isinstance(error, CheckTimeout):
            kept = "Your edits are kept" if self.draft.unsaved else "The contract is saved"
            text = f"Gave up after {span(self.jobs.timeout)}. {kept}; to allow more time, pass timeout= to wb.edit."
        elif isinstance(error, WorkbenchError | OSError):
            text = str(error)
        else:
            text = f"Something unexpected went wrong; your edits are kept. {type(error).__name__}: {first_line(error)}"
        self.notice = Notice("bad", text, error)

    def use(self, data: Any) -> None:
        """Put other data under the draft. Data that is plainly unreadable raises, and the earlier data stays."""
        before = self.live.data
        self.notice = None if self.notice and isinstance(self.notice.error, DataError) else self.notice
        self.jobs.stop("check")
        self.live.use(data)
        self.live.update(self.contract, None if is_small(data) else PATIENCE)
        try:
            self._raise_data_error()
        except DataError:
            self.live.use(before)
            self.live.update(self.contract)
            raise

    def look_again(self) -> None:
        """Other kernels, jobs and cells use the workspace too. Their save is taken up unless there are edits here."""
        self.stored.reload()
        saved = self.stored.contract()
        if saved is None or saved == self.draft.base:
            return
        if same(saved, self.contract):
            self.draft.rebase(saved)
        elif not self.draft.unsaved:
            self.draft.rebase(saved)
            self.change(saved)
            self.notice = Notice("none", f"{self.name} was changed elsewhere; this is how it now stands.")

    def change(self, contract: Contract) -> None:
        self._edit(partial(self.draft.change, contract))

    def undo(self) -> None:
        self._edit(self.draft.undo)

    def redo(self) -> None:
        self._edit(self.draft.redo)

    def discard(self) -> None:
        """Back to the contract as it is saved now, or with none saved, to a proposal. It can be undone."""
        self.stored.reload()
        if saved := self.stored.contract():
            self.draft.rebase(saved)
            self.change(saved)
        else:
            self._propose_afresh()

    def read_with(self, options: ReadOptions) -> None:
        """A proposal that nobody has edited was of the wrong sheet or the wrong cells, so it is made again."""
        proposal = self._last_proposal
        untouched = proposal is not None and same(proposal.replace(read=None), self.contract.replace(read=None))
        self.change(self.contract.replace(read=options))
        if untouched and self.draft.base is None and self.live.data is not None:
            self._propose_afresh()

    def propose(self, offer: Callable[[Contract], None]) -> None:
        """`offer` gets the draft with what the data suggests added to it."""
        self.jobs.stop("opening")
        self.jobs.start("propose", self._proposing(self.require_data(), self.contract), offer, label=_PROPOSING)

    def cancel(self) -> None:
        self.jobs.stop_all(only_labelled=True)
        self.notice = Notice("none", "Cancelled. Nothing is lost.")

    def report(self) -> Report | None:
        """The draft on all of the data, on the caller's thread. It is not kept: a file or a frame may have changed."""
        with self.jobs.lock:
            contract, data = self.contract, self.live.data
        if data is None:
            return None
        with watching(self.options.get("timeout")) as watch:
            return self.unrecorded(contract, data, watch)

    def unrecorded(self, contract: Contract, data: Any, watch: Watch, only: Collection[str] | None = None) -> Report:
        return self.backstage.unrecorded(contract, data, self.options, watch, only)

    def check_whole(self, work: Callable[[Watch], Report | None], said: str, *, of_loaded_data: bool = True) -> None:
        """Run a check of all rows in the background. Its tally follows `said` in a notice."""
        contract, data = self.contract, self.live.data

        def done(report: Report | None) -> None:
            self.stored.reload()
            if report is None:
                return
            self.notice = Notice(render.STATUSES[report.status].tone, f"{said} {render.tally(report)}.")
            if of_loaded_data and data is not None:
                self.live.take_whole(contract, self.contract, report)
                self.live.update(self.contract, patience=0)

        self.jobs.start("check", work, done, label="Checking all rows")

    def require_data(self) -> Any:
        if self.live.data is None:
            raise WorkbenchError("There is no data under this contract; set editor.data to a frame or a path.")
        return self.live.data

    def _diff(self, base: Contract | None, contract: Contract) -> Diff:
        known = self._changes
        if known is None or known[0] is not base or known[1] is not contract:
            known = self._changes = (base, contract, Diff(()) if base is None else diff(base, contract))
        return known[2]

    def _edit(self, edit: Callable[[], None]) -> None:
        self.question = None  # It was about the draft as it stood.
        try:
            edit()
        finally:
            self.live.update(self.contract)

    def _begin(self, proposal: Contract) -> None:
        if self.draft.can_undo or self.draft.can_redo:
            self.notice = _TOO_LATE
        else:
            self._last_proposal = proposal
            self.draft.begin_with(proposal)
            self.live.update(self.contract, patience=0)

    def _propose_afresh(self) -> None:
        before = self.contract

        def done(proposal: Contract) -> None:
            if self.contract is before:
                self._last_proposal = proposal
                self.change(proposal)
            else:
                self.notice = _TOO_LATE

        self.jobs.start("propose", self._proposing(self.require_data()), done, label=_PROPOSING)

    def _proposing(self, data: Any, base: Contract | None = None) -> Callable[[Watch], Contract]:
        references, storage = self.options.get("references"), self.options.get("storage_options")
        read = self.contract.read.given()
        return partial(proposed, data, self.name, base=base, references=references, storage_options=storage, read=read)

    def _raise_data_error(self) -> None:
        if self.notice and isinstance(error := self.notice.error, DataError):
            self.notice = None
            raise error
