"""`workbench save`, `list`, `show`, `history`, `remove` and `move-state`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli import common
from workbench.words import plural

if TYPE_CHECKING:
    import polars as pl

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="A saved contract's name.")]
LimitOption = Annotated[int, typer.Option(metavar="N", min=0, help="Only the last N; 0 for all.")]


def register(app: typer.Typer) -> None:
    app.command()(save)
    app.command("list")(list_)
    app.command()(show)
    app.command()(history)
    app.command()(remove)
    app.command("move-state")(move_state)


def save(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A contract, in any supported format.")],
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Store a contract as its next version."""
    from workbench.contract import load
    from workbench.workspace import Backstage

    contract, opened = load(file, object=object), common.open_workspace(workspace)
    before = Backstage(opened).versions(contract.name)
    saved = opened.save(contract)
    is_new = opened.versions(saved.name) != before
    common.emit(
        (
            f"Saved {saved.name} as version {saved.version}"
            if is_new
            else f"{saved.name} stays at version {saved.version}"
        )
        + ("." if saved.active else ", and is inactive.")
    )


def list_(as_json: common.JsonOption = False, workspace: common.WorkspaceOption = None) -> None:
    """List the saved contracts."""
    opened = common.open_workspace(workspace)
    if as_json:
        emit_json(opened.status())
    elif opened.names():
        common.emit(repr(opened))
    else:
        common.note(f"There are no contracts in {opened.folder} yet; store one with `workbench save FILE`.")


def show(
    contract: common.ContractArgument,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print the contract file instead.")] = False,
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Show a contract in plain words."""
    from workbench import render

    found = common.find_contract(contract, workspace, object)
    common.emit(found.to_yaml() if as_yaml else render.contract_text(found, whole=True))
    if not Path(contract).is_file() and contract == found.name:
        from workbench.workspace import Backstage

        if Backstage(common.open_workspace(workspace)).edited(contract):
            common.note("Note: the file was edited by hand since it was last saved.")


def history(
    name: NameArgument,
    limit: LimitOption = 50,
    as_json: common.JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    workspace: common.WorkspaceOption = None,
) -> None:
    """List a dataset's recorded checks, oldest first."""
    from workbench.sources import csv_for_people

    checks = common.open_workspace(workspace).history(name, limit=limit or None)
    if as_json:
        emit_json(checks)
    elif as_csv:
        common.emit(csv_for_people(checks).decode())
    else:
        emit_table(checks, f"{name} has no recorded checks yet.")
    if limit and checks.height == limit:
        common.note(f"These are the last {limit:,}; --limit 0 gives all.")


def remove(name: NameArgument, workspace: common.WorkspaceOption = None) -> None:
    """Remove a contract. Its versions and history stay."""
    common.open_workspace(workspace).remove(name)
    common.emit(f"Removed {name}. Its versions and history stay, and its updates are now published unchecked.")


def move_state(
    to: Annotated[
        str | None, typer.Argument(metavar="[TO]", help="A PostgreSQL URL or a path; else WORKBENCH_STATE.")
    ] = None,
    origin: Annotated[
        str | None, typer.Option("--from", metavar="PLACE", help="The state to copy; else the workspace's SQLite file.")
    ] = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Copy the whole state to an empty database, such as from SQLite to PostgreSQL."""
    from workbench.workspace import Backstage, moving

    source, target, counts = moving.move_state(Backstage(common.open_workspace(workspace)).home, to, origin)
    checks, rows = plural(counts["checks"], "check"), plural(sum(counts.values()), "row")
    common.emit(f"Moved {checks}, {rows} in all, to {target.place}.")
    common.note(f"Set WORKBENCH_STATE to it for every job. {source.place} is left as it was.")


def emit_json(frame: "pl.DataFrame") -> None:
    """Times are ISO text, and durations seconds."""
    import polars as pl

    plain = frame.with_columns(
        pl.selectors.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"), pl.selectors.duration().dt.total_seconds()
    )
    rows = [row | {"detail": json.loads(row["detail"])} if "detail" in row else row for row in plain.to_dicts()]
    common.emit(json.dumps(rows, indent=2))


def emit_table(frame: "pl.DataFrame", if_empty: str) -> None:
    """Without the columns that have no value."""
    import polars as pl

    from workbench import render

    if frame.is_empty():
        common.note(if_empty)
        return
    shown = frame.select(each.name for each in frame if each.count())
    shown = shown.with_columns(pl.selectors.datetime().dt.to_string("%Y-%m-%d %H:%M:%SZ"))
    common.emit(render.table_text([name.replace("_", " ") for name in shown.columns], shown.rows()))
