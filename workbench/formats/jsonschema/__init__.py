"""JSON Schema, both ways. A row is an object."""

from workbench.formats.jsonschema.reading import read
from workbench.formats.jsonschema.writing import write

__all__ = ["read", "write"]
