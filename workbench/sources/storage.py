"""Tables in object stores."""

from workbench.errors import DataError


class StorageError(DataError):
    """An object store did not answer, so nothing is known about the data."""
