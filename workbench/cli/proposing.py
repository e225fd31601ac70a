"""`workbench propose` and `workbench backtest`."""

from typing import Annotated

import typer

from workbench.cli import common

Batches = Annotated[list[str], typer.Argument(metavar="DATA...", help="Files, folders, globs or URLs: one a batch.")]


def register(app: typer.Typer) -> None:
    app.command()(propose)


def propose(
    data: Batches,
    name: Annotated[str | None, typer.Option(help="The contract's name; else the first file's.")] = None,
    base: Annotated[str | None, typer.Option(metavar="CONTRACT", help="Keep this contract and add to it.")] = None,
    output: common.OutputOption = None,
    reference: common.ReferenceOption = None,
    read: common.ReadOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Draft a contract from data. Several batches give better founded rules."""
    from workbench import proposal

    contract = proposal.propose(
        data,
        name,
        base=None if base is None else common.find_contract(base, workspace),
        references=common.pairs(reference, "--reference"),
        read=common.read_keys(read),
    )
    common.emit(contract.to_yaml(), output)
