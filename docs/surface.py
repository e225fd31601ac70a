"""The public surface, read from the code: for the manual's reference page, and for the test that pins it."""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

import pydantic
import typer.main

import workbench as wb
from workbench import cli, testing
from workbench.checking import CheckOptions

CONTRACT_METHODS = ("check", "split", "with_rule", "without", "to_yaml", "export")
"""A model's other methods are pydantic's, or the engine's."""
REPORT_MEMBERS = (
    "ok", "status", "failures", "warnings", "failing_rows", "explain", "raise_for_status", "to_dict", "to_frame",
)  # fmt: skip


class Item(NamedTuple):
    usage: str
    summary: str


def summary_of(thing: Any) -> str:
    return " ".join((inspect.cleandoc(thing.__doc__ or "")).split("\n\n")[0].split())


def signature_of(function: Any) -> str:
    found = inspect.signature(function)
    kept = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=kept, return_annotation=found.empty))


def members(owner: type, label: str, names: Any) -> Iterator[Item]:
    for name in names:
        member = inspect.getattr_static(owner, name)
        yield Item(f"{label}.{name}{signature_of(member) if inspect.isfunction(member) else ''}", summary_of(member))


def python_names() -> Iterator[Item]:
    for name in sorted(wb.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(wb, name)
        if inspect.isfunction(thing) or thing is wb.Workspace:
            yield Item(f"wb.{name}{signature_of(thing)}", summary_of(thing))
        elif issubclass(thing, pydantic.BaseModel):
            yield Item(
                f"wb.{name}({', '.join(f'{key}=' for key in thing.model_fields if key != 'kind')})", summary_of(thing)
            )
        else:
            yield Item(f"wb.{name}", summary_of(thing))
    yield from members(wb.Contract, "contract", CONTRACT_METHODS)
    yield Item(f"**options: {', '.join(CheckOptions.__annotations__)}", summary_of(CheckOptions))
    fields = [each.name for each in dataclasses.fields(wb.Report) if not each.name.startswith("_")]
    yield Item(f"report.{', .'.join(fields)}", "Whose check it was, and all that it found.")
    yield from members(wb.Report, "report", REPORT_MEMBERS)
    yield from members(wb.Workspace, "ws", [name for name in vars(wb.Workspace) if not name.startswith("_")])
    for helper in (testing.assert_contract, testing.assert_breaks):
        yield Item(f"workbench.testing.{helper.__name__}{signature_of(helper)}", summary_of(helper))


def commands(group: Any = None, prefix: str = "workbench") -> Iterator[Item]:
    for name, command in (group or typer.main.get_command(cli.build())).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
            continue
        words = [
            each.name.upper() if each.param_type_name == "argument" else "/".join(each.opts) for each in command.params
        ]
        words = [word if each.required else f"[{word}]" for word, each in zip(words, command.params, strict=True)]
        yield Item(" ".join([prefix, name, *words]), " ".join((command.help or "").split("\n\n")[0].split()))


def routes() -> Iterator[Item]:
    from workbench.server import create_app

    for path, methods in create_app().openapi()["paths"].items():
        for method, operation in methods.items():
            query = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
            yield Item(f"{method.upper()} {path}{'?' + '&'.join(query) if query else ''}", operation.get("summary", ""))
