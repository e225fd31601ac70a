"""`%contract` and `%%contract`."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

import workbench as wb
from workbench import atomic, formats
from workbench.checking import CheckOptions, watching
from workbench.errors import ContractViolation, WorkbenchError
from workbench.words import did_you_mean

_CHECKING = ("--reference", "--now", "--updated-at", "--timeout")
# For each verb: its arguments (a ? may be left out), and its options besides --workspace.
_VERBS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "edit": (("DATA",), ("--name", "--contract", *_CHECKING)),
    "propose": (("DATA",), ("--name", "--contract", "--reference")),
    "check": (("DATA",), ("--contract", "--raise", "--no-record", *_CHECKING)),
    "history": (("NAME",), ()),
    "diff": (("OLD", "NEW?"), ()),
    "export": (("CONTRACT", "FORMAT?"), ("--to", "--odcs-version", "--output")),
    "backtest": (("DATA",), ("--by", "--contract", *_CHECKING)),
    "list": ((), ()),
}
_CELL = (("DATA",), ("--name", "--save", "--raise", *_CHECKING))
_FLAGS = ("--raise", "--save", "--no-record")


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, arguments: Iterable[str], options: Iterable[str]) -> None:
        super().__init__(name, add_help=False, allow_abbrev=False)
        for argument in arguments:
            bare = argument.rstrip("?")
            self.add_argument(bare.lower(), metavar=bare, nargs=None if bare == argument else "?")
        for option in (*options, "--workspace"):
            action = "store_true" if option in _FLAGS else "append" if option == "--reference" else "store"
            self.add_argument(option, *(["-o"] if option == "--output" else []), action=action)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}. See %contract?")


class _Text(str):
    """Shows as it reads, not as a quoted line."""

    __slots__ = ()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.rstrip("\n"))


class _Call:
    """One use of the magic: its words, as the things that they name."""

    def __init__(self, variables: dict[str, Any], given: argparse.Namespace) -> None:
        from workbench.workspace import Backstage  # Loading the extension loads no database.

        self.variables = variables
        self.given = vars(given)
        folder = variables.get(given.workspace, given.workspace)
        if not isinstance(folder, wb.Workspace | str | os.PathLike | None):
            raise WorkbenchError(f"--workspace takes a folder or a workspace, and {given.workspace} is neither.")
        self.workspace = folder if isinstance(folder, wb.Workspace) else wb.Workspace(folder)
        self.backstage = Backstage(self.workspace)

    def edit(self) -> Any:
        word, start = self.given["data"], self.given["contract"]
        if not self._names_data(word) and (word in self.workspace or self._names_contract(word)):
            data, start = None, start or word
        else:
            data = self._data(word, saved_too=True)
        if start is None or (start in self.workspace and self.given["name"] in (None, start)):
            return wb.edit(data, start or self._name(), workspace=self.workspace, **self._options())
        return wb.edit(
            data, self.given["name"], contract=self._contract(start), workspace=self.workspace, **self._options()
        )

    def propose(self) -> Any:
        base = self._contract(self.given["contract"]) if self.given["contract"] else None
        name = self.given["name"] or (base.name if base else self._name())
        return wb.propose(self._data(self.given["data"]), name, base=base, references=self._references())

    def check(self) -> Any:
        data, named = self._data(self.given["data"]), self.given["contract"] or self._name()
        if named in self.workspace and not self._held_contract(named) and not self.given["no_record"]:
            return self._raising(self.workspace.check(named, data, **self._options()))
        return self._raising(self._unrecorded(self._contract(named), data))

    def cell(self, text: str) -> Any:
        data, contract = self._data(self.given["data"]), wb.loads(text, name=self._name())
        contract = contract.replace(name=self.given["name"] or contract.name)
        if not self.given["save"]:
            return self._raising(self._unrecorded(contract, data))
        saved, options = self.workspace.save(contract), self._options()
        with watching(options.get("timeout")) as watch:
            report = self.backstage.check_saved(saved.name, data, options, watch)
        # Once a dataset is published, what a save checks and records is the served file.
        return self._raising(self._unrecorded(saved, data) if self.backstage.served(saved.name) else report)

    def history(self) -> Any:
        return self.workspace.history(self.given["name"])

    def diff(self) -> Any:
        old, new = self.given["old"], self.given["new"]
        if new is not None:
            return wb.diff(*(self._contract(e) if self._is_contract(e) else self._data(e) for e in (old, new)))
        contract = self._contract(old)
        earlier = (self.workspace.contract(contract.name, n) for n in reversed(self.workspace.versions(contract.name)))
        before = (each for each in earlier if (each.version or 0) <= (contract.version or each.version or 0))
        return wb.diff(next((each for each in before if wb.diff(each, contract)), contract), contract)

    def export(self) -> Any:
        format, file = self.given["to"] or self.given["format"] or "odcs", self.given["output"]
        file = file and Path(file).expanduser()
        contract = self._contract(self.given["contract"])
        found = formats.exported(contract, format, version=self.given["odcs_version"], replacing=file)
        for note in found.notes:
            print(f"Note: {note}", file=sys.stderr)
        if file:
            atomic.write(file, found.text.encode())
            print(f"Wrote {file}.")
        return None if file else _Text(found.text)

    def backtest(self) -> Any:
        data, contract = self._data(self.given["data"]), self._contract(self.given["contract"] or self._name())
        return wb.backtest(contract, data, self.given["by"], **self._options())

    def list(self) -> Any:
        return self.workspace

    def _unrecorded(self, contract: "wb.Contract", data: Any) -> Any:
        with watching(self._options().get("timeout")) as watch:
            around = self.backstage.surroundings(contract, self._options())
            check = around.prepare(data, watch)
            return wb.Report._of(around.settle(check.run(watch)), check)

    def _raising(self, report: Any) -> Any:
        if self.given["raise"]:
            report.raise_for_status()
        return report

    def _name(self) -> str:
        word: str = self.given["data"]
        return self.given.get("name") or (word if word in self.variables else Path(word).name.split(".")[0])

    def _names_data(self, word: str) -> bool:
        if word in self.variables:
            return not self._held_contract(word)
        return not formats.is_contract_file(word) and (os.path.exists(word) or bool(re.search(r"://|\*", word)))  # noqa: PTH110

    def _data(self, word: str, *, saved_too: bool = False) -> Any:
        if word in self.variables or self._names_data(word):
            return self.variables.get(word, word)
        known = [*_frames(self.variables), *([*self.workspace.names(), *_VERBS] if saved_too else ())]
        what = "frame, file or saved contract" if saved_too else "frame or file"
        raise WorkbenchError(f"There is no {what} called {word!r}{did_you_mean(word, known) or '.'}")

    def _held_contract(self, word: str) -> "wb.Contract | None":
        from workbench.editor import Editor

        held = self.variables.get(word)
        return held.contract if isinstance(held, Editor) else held if isinstance(held, wb.Contract) else None

    def _names_contract(self, word: str) -> bool:
        return bool(self._held_contract(word) or formats.is_contract_file(word) or re.fullmatch(r".+@v?\d+", word))

    def _is_contract(self, word: str) -> bool:
        return self._names_contract(word) or word in self.workspace or not self._names_data(word)

    def _contract(self, word: str) -> "wb.Contract":
        if held := self._held_contract(word):
            return held
        if word not in self.workspace and formats.is_contract_file(word):
            return wb.load(word)
        versioned = None if word in self.workspace else re.fullmatch(r"(.+)@v?(\d+)", word)
        return self.workspace.contract(versioned[1], int(versioned[2])) if versioned else self.workspace.contract(word)

    def _references(self) -> dict[str, Any]:
        pairs = (each.partition("=") for each in self.given["reference"] or ())
        return {name: self._data(word or name) for name, _, word in pairs}

    def _options(self) -> CheckOptions:
        timeout = self.given["timeout"]
        if timeout is not None and not re.fullmatch(r"\d+\.?\d*", timeout):
            raise WorkbenchError(f"--timeout takes seconds, not {timeout!r}.")
        now, updated_at = self.given["now"], self.given["updated_at"]
        return CheckOptions(
            now=now, updated_at=updated_at, references=self._references(), timeout=timeout and float(timeout)
        )


@magics_class
class ContractMagics(Magics):
    @line_cell_magic
    @no_var_expand
    def contract(self, line: str, cell: str | None = None) -> Any:
        """Write and check data contracts.

        %contract DATA                   The editor, with the saved contract of that name, else a proposal.
                                         With a saved name and no such frame, it opens with no data.
        %contract propose DATA           The proposal. With --contract, that contract with additions.
        %contract check DATA             The report. A check of the saved contract is recorded, unless --no-record.
        %contract history NAME           The recorded checks, as a frame.
        %contract diff OLD [NEW]         What changed, and whom it breaks. Alone, OLD against the version before it.
        %contract export CONTRACT        As ODCS, or --to avro, protobuf or jsonschema; --odcs-version V; -o FILE.
        %contract backtest DATA --by BY  What the contract would have done, by a column or a period such as month.
        %contract list                   Every dataset, with its state and the age of its last update.

        %%contract DATA                  Check DATA against the YAML in the cell; --save also stores it.

        DATA is a variable or a path. A CONTRACT is a saved name, name@version, a path, or a variable that holds a
        contract or an editor. For a frame that is called like a verb, write %contract edit DATA.

        --contract CONTRACT       The contract, where it is not the saved one of the frame's name.
        --name NAME               The contract's name, where it is not the frame's.
        --raise                   Stop Run All when an error rule is broken.
        --reference NAME[=DATA]   A dataset that rules refer to.
        --now TIME, --updated-at TIME, --timeout SECONDS
                                  As for contract.check.
        --workspace FOLDER        Or a variable that holds one; else WORKBENCH_WORKSPACE, else ./contracts.

        Results can be assigned: report = %contract check orders
        """
        try:
            return self._run(_words(line), cell)
        except ContractViolation as error:
            lines = f"ContractViolation: {error}".splitlines()
            vars(error)["_render_traceback_"] = lambda: lines  # IPython shows these in place of our frames.
            raise
        except (WorkbenchError, OSError, UnicodeError) as error:
            raise UsageError(str(error)) from None

    def _run(self, words: list[str], cell: str | None) -> Any:
        assert self.shell is not None
        if {"-h", "--help"} & set(words) or (not words and cell is None):
            return _Text(re.sub(r"\n {8}", "\n", ContractMagics.contract.__doc__ or ""))
        if cell is not None:
            return _Call(self.shell.user_ns, _Parser("%%contract", *_CELL).parse_args(words)).cell(cell)
        verb = words.pop(0) if words[0] in _VERBS else "edit"
        if verb == "edit" and len(words) > 1 and not any(word.startswith("-") for word in words[:2]):
            advice = did_you_mean(words[0], _VERBS) or f"; the verbs are {', '.join(_VERBS)}."
            raise UsageError(f"%contract has no verb {words[0]!r}{advice}")
        given = _Parser(f"%contract {verb}", *_VERBS[verb]).parse_args(words)
        return getattr(_Call(self.shell.user_ns, given), verb)()


def register(shell: Any) -> None:
    shell.register_magics(ContractMagics)
    matchers = shell.Completer.custom_matchers
    matchers[:] = [each for each in matchers if getattr(each, "__module__", None) != __name__] + [_matcher(shell)]


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""  # A Windows path has backslashes.
    words = []
    try:
        while not line[lexer.instream.tell() :].lstrip().startswith("#") and (word := lexer.get_token()) is not None:  # type: ignore[attr-defined]
            words.append(word)
    except ValueError:
        raise UsageError("%contract: a quotation mark is not closed.") from None
    return words


def _frames(variables: dict[str, Any]) -> list[str]:
    tables = ("DataFrame", "LazyFrame", "Table", "RecordBatch")
    return [name for name, held in variables.items() if type(held).__name__ in tables and not name.startswith("_")]


def _matcher(shell: Any) -> Any:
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
    verb = before[0] if before and before[0] in _VERBS else "edit"
    arguments, options = _CELL if in_cell else _VERBS[verb]
    if typed.startswith("-"):
        return [(option, "option") for option in (*options, "--workspace")]
    if before[-1:] == ["--to"]:
        return [(name, "format") for name in formats.EXPORTS]
    folder = before[before.index("--workspace") + 1] if "--workspace" in before[:-1] else None
    try:
        names = _Call(variables, argparse.Namespace(workspace=folder)).workspace.names()
    except (WorkbenchError, OSError):
        names = []
    saved = [(shlex.quote(name) if " " in name else name, "contract") for name in names]
    frames = [(name, "frame") for name in _frames(variables)]
    if before[-1:] == ["--contract"] or arguments[:1] in (("NAME",), ("CONTRACT",)):
        return saved
    if in_cell or verb not in ("edit", "diff"):
        return frames if arguments else []
    return [*frames, *saved, *((name, "verb") for name in _VERBS if not before)]
