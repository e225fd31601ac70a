"""All that the editor does, with no widgets: edits, live results, saving, and what it has to tell or ask."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from workbench import render
from workbench.changes import Diff, diff
from workbench.checking import CheckOptions, watching
from workbench.contract import Contract
from workbench.editor.draft import Draft, same
from workbench.editor.jobs import PATIENCE, Jobs, Lookups
from workbench.editor.live import Live
from workbench.editor.stored import Stored
from workbench.engine import Check
from workbench.errors import CheckTimeout, ConflictError, DataError, WorkbenchError
from workbench.proposal import proposed
from workbench.render.marks import Tone
from workbench.report import Report
from workbench.results import Findings
from workbench.sources import Watch
from workbench.words import first_line, span
from workbench.workspace import Backstage, Workspace

TIMEOUT = 120.0
_FEW_CELLS = 2_000_000
_FEW_BYTES = 8_000_000


@dataclass(frozen=True)
class Notice:
    tone: Tone
    text: str
    error: BaseException | None = None


@dataclass(frozen=True)
class Question:
    text: str
    answers: Sequence[tuple[str, Callable[[], None]]]
    """Besides these, it can always be dismissed."""
    changes: Sequence[tuple[str, Diff]] = ()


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
        self.live = Live(self.jobs, self._run, options.get("storage_options"))
        saved = self.stored.contract()
        self.draft = Draft(saved or Contract(name=name), saved, self.stored.draft_file, self.stored.write_draft)
        self._changes: tuple[Contract | None, Contract, Diff] | None = None
        self._whole: tuple[Contract, Any, Report] | None = None

    def open(self, data: Any, start: Contract | None) -> None:
        """Edits that were left unsaved come first, then `start`, the saved contract, and a proposal."""
        with self.jobs.lock:
            if start is not None:
                self.draft.begin_with(start)
            recovered = False
            with self.attempt():
                recovered = self.draft.recover()
            if recovered:
                self.notice = Notice("none", "Your unsaved edits are back as you left them.")
            if data is not None and not (recovered or start or self.draft.base):
                patience = None if _is_small(data) else 0
                work = partial(self._proposal, data, None)
                self.jobs.start("opening", work, self._begin, label="Proposing rules", patience=patience)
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
            except Exception as error:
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
        before, self._whole = self.live.data, None
        self.notice = None if self.notice and isinstance(self.notice.error, DataError) else self.notice
        self.jobs.stop("check")
        self.live.use(data)
        self.live.update(self.contract, None if _is_small(data) else PATIENCE)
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
            work = partial(self._proposal, self._data(), None)
            self.jobs.start("propose", work, self.change, label="Proposing rules")

    def propose(self, offer: Callable[[Contract], None]) -> None:
        """`offer` gets the draft with what the data suggests added to it."""
        self.jobs.stop("opening")
        self.jobs.start("propose", partial(self._proposal, self._data(), self.contract), offer, label="Proposing rules")

    def check_now(self) -> None:
        """Check all of the data. It is recorded if the draft is the saved contract."""
        self.stored.reload()
        contract, data = self.contract, self.live.data
        if same(contract, self.stored.contract()) and (data is not None or self.stored.served):
            subject = "Checked the served file" if data is None else "Checked"
            self._check(partial(self.backstage.check, self.name, data, self.options), f"{subject}, and recorded:")
        else:
            work = partial(self._report, contract, self._data())
            self._check(work, "Checked the draft; until it is saved, checks are not recorded:")

    def save(self, *, agreed: bool = False) -> None:
        """Save and check, or first ask about someone else's save or a change that breaks consumers."""
        self.stored.reload()
        theirs = self.stored.contract()
        if theirs is not None and not same(theirs, self.draft.base) and not same(theirs, self.contract):
            self._ask_about_conflict(theirs)
            return
        self.draft.rebase(theirs)
        if self.changes.breaks_consumers and not agreed:
            breaking = Diff(tuple(change for change in self.changes.changes if change.breaks_consumers))
            text = "This breaks consumers: they may now get data that the saved contract rules out."
            self.question = Question(text, [("Save anyway", partial(self.save, agreed=True))], [("", breaking)])
            return
        try:
            saved = self.workspace.save(self.contract)
        except ConflictError:
            self._ask_about_conflict(self.workspace.contract(self.name))
            return
        self.stored.reload()
        self.draft.rebase(saved)
        said = f"Saved version {saved.version}."
        self.notice = Notice("good", said)
        if self.stored.served or self.live.data is not None:
            work = partial(self.backstage.check_saved, self.name, self.live.data, self.options)
            subject = "The served file" if self.stored.served else "Checked"
            self._check(work, f"{said} {subject}:", of_loaded_data=not self.stored.served)

    def ask_to_remove(self) -> None:
        text = f"Remove {self.name}? The gate will let its data through unchecked. Its versions and history stay."
        self.question = Question(text, [("Yes, remove it", self._remove)])

    def cancel(self) -> None:
        self.jobs.stop_all(only_labelled=True)
        self.notice = Notice("none", "Cancelled. Nothing is lost.")

    def report(self) -> Report | None:
        """The draft on all of the loaded data, checked on the caller's thread unless that has been done."""
        with self.jobs.lock:
            contract, data, whole = self.contract, self.live.data, self._whole
        if data is None:
            return None
        if whole is None or whole[0] is not contract or whole[1] is not data:
            with watching(self.options.get("timeout")) as watch:
                whole = self._whole = (contract, data, self._report(contract, data, watch))
        return whole[2]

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
            self.notice = Notice("none", "You began before the proposal was ready; “Propose” offers its rules.")
        else:
            self.draft.begin_with(proposal)
            self.live.update(self.contract, patience=0)

    def _proposal(self, data: Any, base: Contract | None, watch: Watch) -> Contract:
        references, storage = self.options.get("references"), self.options.get("storage_options")
        return proposed(data, self.name, watch, base=base, references=references, storage_options=storage)

    def _run(self, contract: Contract, data: Any, watch: Watch, only: Collection[str] | None) -> tuple[Check, Findings]:
        around = self.backstage.surroundings(contract, self.options)
        check = around.prepare(data, watch)
        return check, around.settle(check.run(watch, only))

    def _report(self, contract: Contract, data: Any, watch: Watch) -> Report:
        check, findings = self._run(contract, data, watch, None)
        return Report._of(findings, check)

    def _check(self, work: Callable[[Watch], Report | None], said: str, *, of_loaded_data: bool = True) -> None:
        contract, data = self.contract, self.live.data

        def done(report: Report | None) -> None:
            self.stored.reload()
            if report is None:
                return
            self.notice = Notice(render.STATUSES[report.status].tone, f"{said} {render.tally(report)}.")
            if of_loaded_data and data is not None:
                self._whole = (contract, data, report)
                self.live.take_whole(contract, self.contract, report._data(), report)
                self.live.update(self.contract, patience=0)

        self.jobs.start("check", work, done, label="Checking all rows")

    def _ask_about_conflict(self, theirs: Contract) -> None:
        def overrule() -> None:
            self.draft.rebase(theirs)
            self.save(agreed=True)

        base = self.draft.base
        how = "was edited by hand" if self.stored.edited_by_hand else f"was saved as version {theirs.version} elsewhere"
        self.question = Question(
            f"Not saved: {self.name} {how} while you were editing. Your draft is kept.",
            [("Save mine over it", overrule), ("Take theirs", self.discard)],
            [
                *([("They changed", diff(base, theirs))] if base else []),
                ("Saving yours would change", diff(theirs, self.contract)),
            ],
        )

    def _remove(self) -> None:
        self.jobs.stop("check")
        self.workspace.remove(self.name)
        self.stored.reload()
        had_edits = self.draft.unsaved
        self.draft.rebase(None)
        if not had_edits:
            self.draft.forget()
        self.notice = Notice("none", f"Removed {self.name}. “Create the contract” brings it back.")

    def _data(self) -> Any:
        if self.live.data is None:
            raise WorkbenchError("There is no data under this contract; set editor.data to a frame or a path.")
        return self.live.data

    def _raise_data_error(self) -> None:
        if self.notice and isinstance(error := self.notice.error, DataError):
            self.notice = None
            raise error


def _is_small(data: Any) -> bool:
    """Such data is checked before the editor shows, so that a notebook's output does not depend on timing."""
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        if os.path.isfile(path):  # noqa: PTH113  Unlike `Path.is_file`, it takes any text.
            return path.stat().st_size <= _FEW_BYTES
        return not (os.path.isdir(path) or "://" in str(data) or "*" in str(data))  # noqa: PTH112
    shape = getattr(data, "shape", None) if hasattr(type(data), "shape") else None
    return isinstance(shape, tuple) and math.prod(shape) <= _FEW_CELLS
