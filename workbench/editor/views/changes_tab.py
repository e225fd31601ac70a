"""The Changes tab: the unsaved edits in plain words, the saved versions, and the YAML."""

import ipywidgets as widgets
from markupsafe import Markup

from workbench import render
from workbench.changes import diff
from workbench.contract import Contract, loads
from workbench.editor.messages import Notice
from workbench.editor.session import Session
from workbench.editor.views import pieces
from workbench.editor.views.kit import Kit, fill, show
from workbench.editor.views.listing import Listing
from workbench.errors import ContractError
from workbench.words import plural

_VERSION = '<span class="wbe-text">Version {{ version }}</span><span class="wbe-end">{{ end }}</span>'


class ChangesTab:
    def __init__(self, kit: Kit, session: Session) -> None:
        self._session = session
        self._version: int | None = None
        self._written: Contract | None = None
        self._unsaved = kit.html()
        self._discard = kit.button("Discard the changes", session.discard, tooltip="This can be undone")
        self._comparison = kit.html()
        self._restore = kit.button("Restore this version", self._restore_chosen)
        card = kit.box("wbe-detail wbe-stack", self._comparison, kit.box("wbe-row", self._restore))
        self._listing: Listing[int] = Listing(kit, 6, self._choose, "wbe-rules", card=card, card_below=True)
        self._versions = kit.box("wbe-stack", kit.heading("Versions"), self._listing.box)
        self._yaml = kit.control(widgets.Textarea, self._apply, "wbe-code", continuous_update=False, description="YAML")
        self._problems = kit.html("wbe-problems wbe-hidden")
        apply = kit.button("Apply", lambda: self._apply(self._yaml.value))
        left = kit.box("wbe-stack", kit.heading("Unsaved changes"), self._unsaved, kit.box("wbe-row", self._discard))
        right = kit.box("wbe-stack", self._yaml, self._problems, kit.box("wbe-row", apply))
        self.box = kit.box("wbe-page wbe-halves", kit.box("wbe-sections", left, self._versions), right)

    def draw(self) -> None:
        session = self._session
        if session.draft.base is None:
            rules = plural(len(session.contract.entries), "rule")
            fill(self._unsaved, _muted(f"The contract is not saved yet: all of it is new, with its {rules}."))
        else:
            fill(self._unsaved, pieces.changes_html(session.changes) if session.changes else _muted("There are none."))
        self._discard.description = "Discard the changes" if session.draft.base else "Start again from a proposal"
        show(self._discard, session.changes if session.draft.base else session.live.data is not None)
        versions = session.stored.versions[::-1]
        show(self._versions, versions)
        chosen = versions.index(self._version) if self._version in versions else None
        self._listing.draw(versions, self._line, chosen)
        if chosen is not None:
            found = diff(session.contract, session.workspace.contract(session.name, self._version))
            said = _muted("Restoring it would change the draft like this:" if found else "It is the same as the draft.")
            fill(self._comparison, said + (pieces.changes_html(found) if found else ""))
            show(self._restore, found)
        if self._written is not session.contract:  # Text that has a mistake in it stays until the draft moves on.
            self._written, self._yaml.value = session.contract, session.contract.to_yaml()
            fill(self._problems, "")

    def _line(self, version: int) -> tuple[str, Markup]:
        base = self._session.draft.base
        end = "current" if base and base.version == version else "compare"
        return f"Version {version}", render.template(_VERSION, version=version, end=end)

    def _choose(self, version: int) -> None:
        self._version = None if version == self._version else version

    def _restore_chosen(self) -> None:
        session = self._session
        session.change(session.workspace.contract(session.name, self._version))
        session.notice = Notice("none", f"The draft is version {self._version} again. Save it to make it current.")
        self._version = None

    def _apply(self, text: str) -> None:
        try:
            self._session.change(loads(text, name=self._session.name))
        except ContractError as error:
            fill(self._problems, "\n".join(f"✕ {problem}" for problem in error.problems[:20]))
        else:
            fill(self._problems, "")


def _muted(text: str) -> Markup:
    return Markup('<div class="wb-muted">{}</div>').format(text)
