"""Protobuf, both ways. A row is a message; our notes are JSON in custom options."""

from workbench.formats.protobuf.reading import read
from workbench.formats.protobuf.writing import write

__all__ = ["read", "write"]
