"""What the commands share: their common options, and how they find contracts and write results."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.contract import Contract
    from workbench.workspace import Workspace

VIOLATED = 1
"""The exit status for data that is violated or refused, or a forbidden change: `raise typer.Exit(VIOLATED)`."""
COULD_NOT_RUN = 2

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", metavar="FOLDER", help="The workspace; else WORKBENCH_WORKSPACE, else ./contracts."),
]
ContractArgument = Annotated[str, typer.Argument(metavar="CONTRACT", help="A path, a saved name, or name@version.")]
DataArgument = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder, a glob or a URL.")]
OutputOption = Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write to this file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
NowOption = Annotated[str | None, typer.Option("--now", metavar="TIME", help="Act as if it were this ISO time.")]
TimeoutOption = Annotated[float | None, typer.Option(metavar="SECONDS", help="Give up after this long.")]
ObjectOption = Annotated[
    str | None, typer.Option("--object", metavar="NAME", help="The table to take from a file that describes several.")
]
ReferenceOption = Annotated[
    list[str] | None, typer.Option("--reference", metavar="NAME=PATH", help="A dataset that rules refer to.")
]
ReadOption = Annotated[
    list[str] | None, typer.Option("--read", metavar="KEY=VALUE", help="A read option, such as encoding=cp1252.")
]


def open_workspace(given: Path | None) -> "Workspace":
    from workbench.workspace import Workspace

    return Workspace(given)


def find_contract(named: str, workspace: Path | None, object: str | None = None) -> "Contract":
    """A path needs no workspace, and opens none."""
    from workbench.contract import load

    if Path(named).is_file() or Path(named).suffix.lower() in (".yaml", ".yml", ".json", ".avsc", ".proto"):
        return load(named, object=object)
    versioned = re.fullmatch(r"(.+)@v?(\d+)", named)
    name, version = (versioned[1], int(versioned[2])) if versioned else (named, None)
    return open_workspace(workspace).contract(name, version=version)


def pairs(given: Sequence[str] | None, option: str) -> dict[str, str]:
    for each in given or ():
        if "=" not in each[1:]:
            raise WorkbenchError(f"{option} takes NAME=VALUE, not {each!r}.")
    return dict(each.split("=", 1) for each in given or ())


def read_keys(given: Sequence[str] | None) -> dict[str, object]:
    """`--read` options as the keys of `read`; `missing` takes a list with commas."""
    return {key: value.split(",") if key == "missing" else value for key, value in pairs(given, "--read").items()}


def emit(text: str, output: Path | None = None) -> None:
    """A result, to a file or to standard output."""
    text = text if text.endswith("\n") else text + "\n"
    if output is None:
        sys.stdout.write(text)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(text, encoding="utf-8", newline="\n")


def note(text: str) -> None:
    """Anything that is not the result."""
    print(text, file=sys.stderr)
