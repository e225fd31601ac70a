"""The `workbench` command. Each module here has a `register(app)` that adds its commands."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from workbench.cli.common import COULD_NOT_RUN, VIOLATED, emit, note
from workbench.errors import ContractViolation, WorkbenchError

_MODULES = ("lab", "proposing", "check", "workspace", "formats", "gate", "serve")


def build() -> typer.Typer:
    app = typer.Typer(
        name="workbench",
        help="Write data contracts, check data against them, and stop bad data at the door.",
        epilog="Exit status: 0 it holds; 1 violated, refused or a forbidden change; 2 it could not run.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(invoke_without_command=True)(_about)
    for name in _MODULES:
        import_module(f"workbench.cli.{name}").register(app)
    return app


def _about(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        emit(import_module("workbench").__version__)


def _workspace_last(arguments: list[str]) -> list[str]:
    """`--workspace` belongs to each command, but people also write it before one."""
    first = arguments[0] if arguments else ""
    taken = 2 if first == "--workspace" else 1 if first.startswith("--workspace=") else 0
    return arguments[taken:] + arguments[:taken]


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in `SystemExit`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Results are files once redirected, whatever the locale.
    try:
        build()(args=_workspace_last(list(sys.argv[1:] if arguments is None else arguments)), prog_name="workbench")
    except ContractViolation as error:
        note(str(error))
        sys.exit(VIOLATED)
    except WorkbenchError as error:
        note(f"Error: {error}")
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # Python's own status for a crash is 1, which a pipeline would take for a verdict.
        if os.environ.get("WORKBENCH_DEBUG"):
            raise
        note(f"Error: an unexpected {type(error).__name__}; set WORKBENCH_DEBUG=1 to see where.")
    sys.exit(COULD_NOT_RUN)
