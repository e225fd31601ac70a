"""`workbench check`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import common


def check(
    contract: common.ContractArgument,
    data: common.DataArgument,
    as_json: common.JsonOption = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as one HTML page.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as JUnit XML.")] = None,
    failing_rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the failing rows as CSV, unmasked.")
    ] = None,
    strict: common.StrictOption = False,
    now: common.NowOption = None,
    timeout: common.TimeoutOption = None,
    reference: common.ReferenceOption = None,
    read: common.ReadOption = None,
    object: common.ObjectOption = None,
    workspace: common.WorkspaceOption = None,
) -> None:
    """Check data against a contract. Nothing is recorded.

    A saved contract is checked with its waivers, its earlier batches and the published datasets that it refers to.
    """
    from workbench import atomic, render
    from workbench.checking import CheckOptions, prepare, watching
    from workbench.report import Report, report_page
    from workbench.sources import csv_for_people

    found, keys = common.find_contract(contract, workspace, object), common.read_keys(read)
    options = CheckOptions(now=now, references=common.pairs(reference, "--reference"))
    with watching(timeout) as watch:
        if common.is_path(contract):
            prepared = prepare(found, data, options, watch, read=keys)
            report = Report._of(prepared.run(watch), prepared)
        else:
            report = common.backstage(workspace).unrecorded(found, data, options, watch, read=keys)
    if failing_rows:
        atomic.write(failing_rows, csv_for_people(report.failing_rows()))
    if html:
        common.emit(report_page(report), html)
    if junit:
        common.emit(render.report_junit(report, strict=strict), junit)
    if as_json:
        common.emit(common.json_text(report.to_dict()))
    else:
        common.emit(render.report_text(report, notes=False, whole=True))
        for note in report.notes:
            common.note(f"Note: {note}")
    if not report.ok or (strict and report.status == "warning"):
        raise typer.Exit(common.VIOLATED)
