"""A `.proto` file's messages, as far as a table needs them. Imported files are never opened."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from antlr4.error.ErrorListener import ErrorListener  # type: ignore[import-untyped]
from proto_schema_parser import Parser, ast

from workbench.formats.base import Request
from workbench.formats.documents import MOST_BYTES
from workbench.formats.loose import Node, mapping
from workbench.rules.fields import free_form
from workbench.words import cut, first_line

TABLE_OPTION, COLUMN_OPTION = "workbench_contract", "workbench_column"
LAST_NUMBER = 2**29 - 1


@dataclass
class Member:
    name: str
    number: int
    type: str
    label: str = ""
    """`optional`, `required` or `repeated`; a member of a oneof is optional."""
    comment: str | None = None
    note: Node | None = None
    constraints: list[str] = field(default_factory=list)
    """The names of other tools' options."""


@dataclass
class Message:
    name: str
    parent: "Message | None" = None
    """A file is a message with no members."""
    comment: str | None = None
    note: Node | None = None
    members: list[Member] = field(default_factory=list)
    oneofs: list[str] = field(default_factory=list)
    types: dict[str, "Message | list[str]"] = field(default_factory=dict)
    """Its nested messages, and the values of its enums."""
    reserved_numbers: list[tuple[int, int]] = field(default_factory=list)
    reserved_names: list[str] = field(default_factory=list)

    @property
    def file(self) -> "Message":
        """Its `name` is the package."""
        return self.parent.file if self.parent else self

    def lookup(self, name: str) -> "Message | list[str] | None":
        """A type by a name that is written in this message."""
        package = self.file.name
        if name.startswith(".") or (package and name.startswith(f"{package}.")):
            scope: Message | None = self.file
            name = name.removeprefix(".").removeprefix(f"{package}.")
        else:
            scope = self
        steps = name.split(".")
        while scope and steps[0] not in scope.types:
            scope = scope.parent
        found: Any = scope
        for step in steps:
            found = found.types.get(step) if isinstance(found, Message) else None
        return found  # type: ignore[no-any-return]

    def messages(self) -> Iterator["Message"]:
        return (each for each in self.types.values() if isinstance(each, Message))

    def within(self) -> Iterator["Message"]:
        yield self
        for each in self.messages():
            yield from each.within()


def table_message(source: str, request: Request, *, likely: str | None = None) -> Message:
    """The message that is the table: the one asked for, ours, the `likely` one, or the one that no other uses."""
    file = _parse(source, request)
    messages = list(file.messages())
    if not messages:
        raise request.refusal("the .proto has no message; a table's row is one")
    used = {id(t) for top in messages for m in top.within() for e in m.members if (t := m.lookup(e.type)) is not top}
    for is_it in (lambda m: m.note is not None, lambda m: m.name == likely, lambda m: id(m) not in used):
        if request.object is None and len(found := list(filter(is_it, messages))) == 1:
            return found[0]
    return messages[request.pick([each.name for each in messages], "message")]


def _parse(source: str, request: Request) -> Message:
    if len(source) > MOST_BYTES:
        raise request.refusal("the contract is larger than 10 MB, which is the limit")

    class Refusing(ErrorListener):  # type: ignore[misc]
        """The parser would otherwise print the fault and go on without that part."""

        def syntaxError(self, _: Any, __: Any, line: int, ___: int, message: str, ____: Any) -> None:
            raise request.refusal(f"not valid Protobuf: {cut(message.partition(' expecting {')[0], 120)}", line)

    def listen(recogniser: Any) -> None:
        recogniser.removeErrorListeners()
        recogniser.addErrorListener(Refusing())

    try:
        tree = Parser(setup_lexer=listen, setup_parser=listen).parse(source)
        file = Message(next((each.name for each in tree.file_elements if isinstance(each, ast.Package)), ""))
        _fill(file, tree.file_elements, "" if tree.syntax == "proto3" else "optional")
    except RecursionError:
        raise request.refusal("the .proto is nested too deeply") from None
    except (ValueError, AttributeError) as error:
        raise request.refusal(f"the .proto cannot be read: {first_line(error)}") from None
    return file


def _fill(message: Message, elements: list[Any], label: str) -> None:
    """`label` is that of a field which has none."""
    comments: list[str] = []
    last: Member | None = None
    for each in elements:
        if isinstance(each, ast.Comment):
            if not each.inline:
                comments.append(_comment_text(each.text))
            elif last is not None and last.comment is None:
                last.comment = _comment_text(each.text)
            continue
        comment, comments, last = "\n".join(comments) or None, [], None
        if isinstance(each, ast.Field | ast.MapField | ast.Group):
            last = _member(each, label, comment)
            message.members.append(last)
        elif isinstance(each, ast.Message):
            message.types[each.name] = nested = Message(each.name, message, comment)
            _fill(nested, each.elements, label)
        elif isinstance(each, ast.Enum):
            message.types[each.name] = [value.name for value in each.elements if isinstance(value, ast.EnumValue)]
        elif isinstance(each, ast.OneOf):
            message.oneofs.append(each.name)
            _fill(message, each.elements, "optional")
        elif isinstance(each, ast.Reserved):
            message.reserved_names += each.names
            message.reserved_numbers += map(number_range, each.ranges)
        elif isinstance(each, ast.Option) and each.name == f"({TABLE_OPTION})":
            message.note = _note(each)


def _member(element: Any, label: str, comment: str | None) -> Member:
    given = getattr(element, "cardinality", None)
    spelled = (
        element.type if isinstance(element, ast.Field) else "map" if isinstance(element, ast.MapField) else "group"
    )
    member = Member(element.name, element.number, spelled, given.value.lower() if given else label, comment)
    for option in getattr(element, "options", ()):
        if option.name == f"({COLUMN_OPTION})":
            member.note = _note(option)
        elif option.name.startswith("("):
            member.constraints.append(option.name)
    return member


def number_range(spelled: str) -> tuple[int, int]:
    ends = [LAST_NUMBER if each == "max" else int(each) for each in re.findall(r"\d+|max", spelled)]
    return ends[0], ends[-1]


def _comment_text(comment: str) -> str:
    if comment.startswith("//"):
        return comment[2:].removeprefix(" ").rstrip()
    return "\n".join(line.strip().removeprefix("*").strip() for line in comment[2:-2].splitlines()).strip()


def _note(option: Any) -> Node:
    spelled = str(option.value).encode().decode("unicode_escape").encode("latin-1").decode()  # Escapes stand for bytes.
    return mapping(free_form(json.loads(spelled)))


def option_value(note: Node) -> str:
    return "'" + json.dumps(note, ensure_ascii=False).replace("\\", "\\\\").replace("'", "\\'") + "'"
