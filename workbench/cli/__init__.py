"""The `workbench` command. Each module here has a `register(app)` that adds its commands."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

import typer

from workbench.cli.common import COULD_NOT_RUN, VIOLATED, note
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
    app.callback()(lambda: None)
    for name in _MODULES:
        if find_spec(f"workbench.cli.{name}"):
            import_module(f"workbench.cli.{name}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in `SystemExit`."""
    try:
        build()(args=arguments, prog_name="workbench")
    except ContractViolation as error:
        note(str(error))
        sys.exit(VIOLATED)
    except WorkbenchError as error:
        note(f"Error: {error}")
        sys.exit(COULD_NOT_RUN)
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(COULD_NOT_RUN)
