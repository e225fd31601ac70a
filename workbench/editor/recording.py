"""What a session does to its workspace: it saves, checks on the record, and removes."""

from functools import partial

from workbench.changes import Diff, diff
from workbench.contract import Contract
from workbench.editor.draft import same
from workbench.editor.messages import Notice, Question
from workbench.editor.session import Session
from workbench.errors import ConflictError


def check_now(session: Session) -> None:
    """Check all of the data. It is recorded if the draft is the saved contract."""
    stored, contract, data = session.stored, session.contract, session.live.data
    stored.reload()
    if same(contract, stored.contract()) and (data is not None or stored.served):
        work = partial(session.backstage.check, session.name, data, session.options)
        session.check_whole(work, f"Checked{' the served file' if data is None else ''}, and recorded:")
    else:
        work = partial(session.unrecorded, contract, session.require_data())
        session.check_whole(work, "Checked the draft; until it is saved, checks are not recorded:")


def save(session: Session, *, agreed: bool = False) -> None:
    """Save and check, or first ask about someone else's save or a change that breaks consumers."""
    stored, draft = session.stored, session.draft
    stored.reload()
    theirs = stored.contract()
    if theirs is not None and not same(theirs, draft.base) and not same(theirs, draft.contract):
        session.question = _about_conflict(session, theirs)
        return
    draft.rebase(theirs)
    if session.changes.breaks_consumers and not agreed:
        session.question = _about_consumers(session)
        return
    try:
        saved = session.workspace.save(draft.contract)
    except ConflictError:
        session.question = _about_conflict(session, session.workspace.contract(session.name))
        return
    stored.reload()
    draft.rebase(saved)
    said = f"Saved version {saved.version}."
    session.notice = Notice("good", said)
    if stored.served or session.live.data is not None:
        work = partial(session.backstage.check_saved, session.name, session.live.data, session.options)
        subject = "The served file" if stored.served else "Checked"
        session.check_whole(work, f"{said} {subject}:", of_loaded_data=not stored.served)


def ask_to_remove(session: Session) -> None:
    text = f"Remove {session.name}? The gate will let its data through unchecked. Its versions and history stay."
    session.question = Question(text, [("Yes, remove it", partial(_remove, session))])


def _remove(session: Session) -> None:
    session.jobs.stop("check")
    session.workspace.remove(session.name)
    session.stored.reload()
    had_edits = session.draft.unsaved
    session.draft.rebase(None)
    if not had_edits:
        session.draft.forget()
    session.notice = Notice("none", f"Removed {session.name}. “Create the contract” brings it back.")


def _about_consumers(session: Session) -> Question:
    breaking = Diff(tuple(change for change in session.changes.changes if change.breaks_consumers))
    text = "This breaks consumers: they may now get data that the saved contract rules out."
    return Question(text, [("Save anyway", partial(save, session, agreed=True))], [("", breaking)])


def _about_conflict(session: Session, theirs: Contract) -> Question:
    def overrule() -> None:
        session.draft.rebase(theirs)
        save(session, agreed=True)

    base = session.draft.base
    how = "was edited by hand" if session.stored.edited_by_hand else f"was saved as version {theirs.version} elsewhere"
    return Question(
        f"Not saved: {session.name} {how} while you were editing. Your draft is kept.",
        [("Save mine over it", overrule), ("Take theirs", session.discard)],
        [
            *([("They changed", diff(base, theirs))] if base else []),
            ("Saving yours would change", diff(theirs, session.contract)),
        ],
    )
