"""`workbench export`, `import`, `diff` and `sync`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.cli import common
from workbench.errors import WorkbenchError


class Requirement(StrEnum):
    forward = "forward"
    backward = "backward"
    full = "full"


Side = Annotated[str, typer.Argument(help="A contract (a path, a saved name, name@version), or a data file's schema.")]


def register(app: typer.Typer) -> None:
    app.command()(export)
    app.command("import")(import_file)
    app.command()(diff)
    app.command()(sync)


def export(
    contract: common.ContractArgument,
    to: Annotated[str, typer.Option(metavar="FORMAT", help="odcs, avro, protobuf or jsonschema.")] = "odcs",
    odcs_version: Annotated[str | None, typer.Option(metavar="V", help="3.0.2 (the default), 3.1.0 or 3.2.0.")] = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .proto whose field numbers to keep; else the file at -o.")
    ] = None,
    output: common.OutputOption = None,
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Write a contract in another format. What is approximated is listed on standard error."""
    from workbench import formats

    found = common.find_contract(contract, workspace, object)
    if output is not None and output.is_dir() and to in formats.EXPORTS:
        output /= formats.EXPORTS[to].file_name(found.name)
    exported = formats.exported(found, to, replacing=output, version=odcs_version, previous=previous)
    common.emit(exported.text, output)
    _tell(exported.notes)


def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A contract or a schema of any known format.")],
    output: common.OutputOption = None,
    object: common.ObjectOption = None,
) -> None:
    """Turn another tool's contract into ours. What is approximated or not checked is listed on standard error."""
    from workbench import formats
    from workbench.formats import native
    from workbench.formats.documents import read_text

    imported = formats.imported(read_text(file), origin=file, object=object)
    common.emit(native.dump(imported.contract), output)
    _tell(imported.notes)


def diff(
    old: Side,
    new: Side,
    as_json: common.JsonOption = False,
    require: Annotated[
        Requirement | None,
        typer.Option(help="Exit 1 if consumers break (forward), producers do (backward), or either (full)."),
    ] = None,
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Say what changed between two contracts, and whom it breaks."""
    from workbench import changes, formats

    def side(named: str) -> Any:
        is_data = Path(named).is_file() and not formats.is_contract_file(named)
        return named if is_data else common.find_contract(named, workspace, object)

    found = changes.diff(side(old), side(new))
    common.emit(json.dumps(found.to_dict(), indent=2) if as_json else str(found))
    if require is not None and not found.meets(require.value):
        common.note(f"--require {require.value} is not met: {found.summary}.")
        raise typer.Exit(common.VIOLATED)


def sync(
    file: Annotated[Path, typer.Argument(metavar="FILE.py", help="A Python file with contracts. It is imported.")],
    check: Annotated[bool, typer.Option("--check", help="Only report, and exit 1 on a difference.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Save without asking.")] = False,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Bring the workspace into line with the contracts that a Python file defines."""
    from workbench.render import printable
    from workbench.workspace.syncing import differences

    found = differences(file, common.open_workspace(workspace))
    unsaved = 0
    for each in found:
        common.emit(str(each))
        if each.is_due and not check and (yes or _agrees(f"Save {printable(each.contract.name)}?")):
            common.emit(f"Saved as version {each.save().version}.")
        else:
            unsaved += each.is_due
    if unsaved:
        raise typer.Exit(common.VIOLATED)


def _agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        raise WorkbenchError("There is nobody to ask; pass --yes to save, or --check to only report.")
    return answer.strip().lower() in ("y", "yes")


def _tell(notes: tuple[str, ...]) -> None:
    from workbench.render import printable

    for note in notes:
        common.note(f"Note: {printable(note)}")
