"""Users' text, made safe to show."""

import re

# Controls, marks that reorder or break a line, and what neither UTF-8 nor XML can hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str, *, keep: str = "") -> str:
    """The text with its control characters, other than those in `keep`, written out: `\\x1b`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def one_line(prose: str) -> str:
    """A description that was written on several lines."""
    return " ".join(prose.split())


def dotted(*parts: object) -> str:
    """`v3 · 12,000 rows`, leaving out the empty parts."""
    return " · ".join(str(part) for part in parts if part)


def version_text(version: int | None) -> str:
    return "" if version is None else f"v{version}"
