"""`workbench check` and `workbench schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import common


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(schema)


def check(
    contract: common.ContractArgument,
    data: common.DataArgument,
    as_json: common.JsonOption = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as one HTML page.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as JUnit XML.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    now: common.NowOption = None,
    timeout: common.TimeoutOption = None,
    reference: common.ReferenceOption = None,
    read: common.ReadOption = None,
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Check data against a contract. Nothing is recorded."""
    from workbench import render
    from workbench.checking import CheckOptions, prepare, watching
    from workbench.report import Report, report_page

    found = common.find_contract(contract, workspace, object)
    options = CheckOptions(now=now, references=common.pairs(reference, "--reference"))
    with watching(timeout) as watch:
        prepared = prepare(found, data, options, watch, read=common.read_keys(read))
        report = Report._of(prepared.run(watch), prepared)
    if html:
        common.emit(report_page(report), html)
    if junit:
        common.emit(render.report_junit(report, strict=strict), junit)
    if as_json:
        common.emit(json.dumps(report.to_dict(), indent=2, allow_nan=False))
    else:
        common.emit(render.report_text(report, notes=False, whole=True))
        for note in report.notes:
            common.note(f"Note: {note}")
    if not report.ok or (strict and report.status == "warning"):
        raise typer.Exit(common.VIOLATED)


def schema(output: common.OutputOption = None) -> None:
    """Print the JSON Schema of the contract file, for a text editor."""
    from workbench.formats.native_schema import contract_schema

    common.emit(json.dumps(contract_schema(), indent=2), output)
