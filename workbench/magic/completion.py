"""What Tab offers after the magic."""

import re
import shlex
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from workbench import formats
from workbench.errors import WorkbenchError
from workbench.magic.grammar import CELL, VERBS
from workbench.magic.names import Names, frames


def matcher(shell: Any) -> Any:
    def complete(context: CompletionContext) -> Any:
        found = re.fullmatch(r"\s*(?:[\w.]+\s*=\s*)?(%%?)contract\s(.*?)(\S*)", context.text_until_cursor)
        if not found:
            return {"completions": []}
        typed = found[3]
        choices = _choices(shell.user_ns, found[2].split(), typed, in_cell=found[1] == "%%")
        # IPython replaces only the token, which starts after the last dash or slash.
        start = max(0, len(typed) - len(context.token))
        completions = [SimpleCompletion(text[start:], type=sort) for text, sort in choices if text.startswith(typed)]
        return {"completions": completions, "suppress": bool(completions)}

    return context_matcher(identifier="workbench.contract")(complete)


def _choices(variables: dict[str, Any], before: list[str], typed: str, *, in_cell: bool) -> list[tuple[str, str]]:
    verb = before[0] if before and before[0] in VERBS else "edit"
    arguments, options = CELL if in_cell else VERBS[verb]
    if typed.startswith("-"):
        return [(option, "option") for option in (*options, "--workspace")]
    if before[-1:] == ["--to"]:
        return [(name, "format") for name in formats.EXPORTS]
    folder = before[before.index("--workspace") + 1] if "--workspace" in before[:-1] else None
    try:
        names = Names(variables, folder).workspace.names()
    except (WorkbenchError, OSError):
        names = []
    saved = [(shlex.quote(name) if " " in name else name, "contract") for name in names]
    tables = [(name, "frame") for name in frames(variables)]
    if before[-1:] == ["--contract"] or arguments[:1] in (("NAME",), ("CONTRACT",)):
        return saved
    if in_cell or verb not in ("edit", "diff"):
        return tables if arguments else []
    return [*tables, *saved, *((name, "verb") for name in VERBS if not before)]
