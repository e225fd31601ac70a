"""Contracts to and from files: our own YAML, and other formats."""

from pathlib import Path

from workbench.formats import native
from workbench.formats.documents import parse_document
from workbench.rules import ContractModel


def parse(
    text: str, *, origin: Path | None = None, object: str | None = None, name: str | None = None
) -> ContractModel:
    """A contract from text. `origin` is its file, for messages; `name` is used where the text has none."""
    return native.build(parse_document(text, origin), origin, name=name)
