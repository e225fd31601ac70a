"""Columns that look personal: e-mail addresses, phone numbers and card numbers."""

import polars as pl

from workbench.proposal.names import words_in
from workbench.proposal.profile import Profile

EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"

_LOOKED_AT = 2_000
_LISTED = 30
_EMAIL_INSIDE = r"[\w.+-]@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}"
_PHONE = (
    r"^(\+\d[\d ()./-]{6,20}\d|\(\d{2,5}\) ?\d[\d .-]{4,12}\d|(\d{1,3}[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
    r"|0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}|0\d([ .]\d\d){4})( ?(x|ext\.?) ?\d+)?$"
)
_PHONE_WORDS = {"phone", "telephone", "tel", "mobile", "cell", "cellphone", "fax", "msisdn"}


def personal(profile: Profile) -> str | None:
    """What the column seems to hold, if it is personal."""
    if profile.family not in ("string", "integer", "float") or not profile.count:
        return None
    values = profile.values.gather_every(max(1, profile.count // _LOOKED_AT))
    if profile.family == "float":  # pandas holds whole numbers with gaps as floats.
        values = values.filter(values == values.floor()).cast(pl.Int64, strict=False).drop_nulls()
    texts = values.cast(pl.String).str.strip_chars()
    digits = texts.str.replace_all(r"[ ()./+-]", "")
    # One value is enough among those that a rule might list.
    listable = texts.clear()
    if profile.family == "string" and profile.distinct <= max(_LISTED, profile.count / 2):
        listable = profile.counts["value"].head(_LISTED)
    if _share(texts.str.contains(_EMAIL_INSIDE)) >= 0.01 or listable.str.contains(_EMAIL_INSIDE).any():
        return "e-mail addresses"
    cards = digits.filter(digits.str.contains(r"^[2-6][0-9]{12,18}$"))
    passing = sum(map(_passes_luhn, cards))
    named_card = bool({"card", "pan", "cc"}.intersection(words_in(profile.name)))
    if len(cards) > 0.3 * len(texts) and (named_card or passing > 0.7 * len(cards)):
        return "card numbers"
    named_phone = bool(_PHONE_WORDS.intersection(words_in(profile.name)))
    if _share(digits.str.contains(r"^[0-9]{7,15}$") if named_phone else texts.str.contains(_PHONE)) > 0.3:
        return "phone numbers"
    return "phone numbers" if listable.str.contains(_PHONE).any() else None


def may_be_personal(text: str) -> bool:
    """For a single value from a column that is not masked."""
    return "@" in text or sum(map(str.isdigit, text)) >= 9


def _share(found: pl.Series) -> float:
    return int(found.sum()) / max(len(found), 1)


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0
