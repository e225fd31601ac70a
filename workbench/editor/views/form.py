"""A form for any part of a contract, made from its model's fields: a new kind of rule needs no code here."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, get_args
from zoneinfo import available_timezones

import ipywidgets as widgets
from markupsafe import Markup
from pydantic import ValidationError

from workbench.editor.views.chips import chips
from workbench.editor.views.kit import Kit, fill, mark, set_options
from workbench.errors import ContractError
from workbench.rules.fields import share_text
from workbench.rules.frozen import Frozen, _choices, problems_in
from workbench.rules.metrics import METRICS

_MOST_TAGS = 30
_LABELS = {
    "where": "Only where",
    "by": "In every",
    "sql": "Condition",
    "regex": "Pattern",
    "skip_nulls": "Skip missing",
    "timezone": "Time zone",
    "active": "Contract active",
    "optional": "May be absent",
    "on_violation": "On a violation",
    "missing": "Missing markers",
}
_PLACEHOLDERS = {"where": "all rows", "sql": "shipped >= ordered", "check_at": "any time", "max_age": "26h"}
_TRIMMED = ("value", "number", "count", "share", "duration", "zone", "cron")


class _Field:
    """One input with its label, and a place for what is wrong with it."""

    def __init__(self, kit: Kit, name: str, shape: str, changed: Callable[[Any], None]) -> None:
        label = _LABELS.get(name, name.replace("_", " ").capitalize())
        text = {"description": label, "continuous_update": False, "placeholder": _PLACEHOLDERS.get(name, "")}
        inputs: dict[str, tuple[Any, dict[str, Any]]] = {
            "text": (widgets.Text, text),
            "lines": (widgets.Textarea, text | {"rows": 5}),
            "zone": (widgets.Combobox, text),
            "flag": (widgets.Checkbox, {"description": label, "indent": False}),
            "choice": (widgets.Dropdown, {"description": label}),
        }
        self.shape = shape
        if shape == "tags":
            self.input = chips(kit, label, changed)
        else:
            self.input = kit.control(inputs[shape][0], changed, **inputs[shape][1])
        self.note = kit.html("wbe-note wbe-hidden")
        # Of all the inputs, only this one does not draw its own label.
        title = [kit.html("wbe-label", Markup.escape(label))] if shape == "tags" else []
        self.box = kit.box(
            f"wbe-field wbe-as-{shape} wbe-for-{name}", kit.box("wbe-input", *title, self.input), self.note
        )


class Form:
    """`submit` gets all of the fields, and raises if they are wrong. Wrong input stays, with the reason beside it."""

    def __init__(
        self, kit: Kit, submit: Callable[[dict[str, Any]], None], classes: str = "", *, hints: bool = False
    ) -> None:
        self._kit = kit
        self._submit = submit
        self._hints = hints
        self._pool: dict[tuple[str, str], _Field] = {}
        self._model: type[Frozen] = Frozen
        self._subject: object = None
        self._given: Mapping[str, Any] = {}
        self._typed: dict[str, Any] = {}
        self._problems: dict[str, str] = {}
        self._drawn: dict[_Field, object] = {}
        self._just_submitted = False
        self._last_changed: str | None = None
        self.box = kit.box(f"wbe-form {classes}")

    def draw(
        self,
        subject: object,
        model: type[Frozen],
        given: Mapping[str, Any],
        names: Sequence[str],
        columns: Sequence[str] = (),
        remark: str | None = None,
    ) -> None:
        """Show these fields of a `subject`. `columns` are those to choose from, and `remark` goes by the last edit."""
        if subject != self._subject and not self._just_submitted:  # An edit can give its subject another id.
            self._last_changed = None
        self._just_submitted = False
        if subject != self._subject or given != self._given:
            self._typed, self._problems, self._drawn = {}, {}, {}
        self._subject, self._model, self._given = subject, model, given
        problems = self._problems or ({"": remark} if remark and self._last_changed in names else {})
        homeless = next((text for name, text in problems.items() if name not in names), None)
        beside = self._last_changed if self._last_changed in names else next(iter(names), None)
        fields = []
        for name in names:
            info = model.model_fields[name]
            value = self._typed.get(name, given.get(name, None if info.is_required() else info.default))
            fields.append(field := self._field(name, value))
            # Setting it again would wipe out what a person is typing when a result arrives.
            if self._drawn.get(field) != (state := (value, columns)):
                self._drawn[field] = state
                self._set(field, name, value, columns)
            problem = problems.get(name) or (homeless if name == beside else None)
            awaited = info.is_required() and value is None and name not in self._typed  # That is no mistake yet.
            hint = (info.description or "").replace("`", "") if self._hints or awaited else ""
            mark(field.box, "wbe-wrong", problem and not awaited)
            mark(field.box, "wbe-awaited", awaited)
            fill(field.note, f"✕ {problem}" if problem and not awaited else hint)
        self.box.children = tuple(field.box for field in fields)

    def try_as_it_is(self) -> None:
        try:
            self._submit({**self._given, **self._typed})
        except ValidationError as error:
            found = [(str(place[0]) if place else "", text) for place, text in problems_in(error)]
            self._problems = {name: text.removeprefix(f"{name}: ") for name, text in found}
        except ContractError as error:
            self._problems = {"": error.problems[0].removeprefix("Contract: ")}
        else:
            self._typed, self._problems, self._drawn, self._just_submitted = {}, {}, {}, True

    def _field(self, name: str, value: Any) -> _Field:
        sort, annotation = self._model.sort_of(name), self._model.model_fields[name].annotation
        if sort in ("values", "names", "columns"):
            shape = "lines" if sort == "values" and len(value or ()) > _MOST_TAGS else "tags"
        elif sort == "metric" or (sort == "column" and name != "name") or (sort is None and get_args(annotation)):
            shape = "choice"
        else:
            shape = "flag" if annotation is bool else "zone" if sort == "zone" else "text"
        if (name, shape) not in self._pool:
            self._pool[name, shape] = _Field(self._kit, name, shape, partial(self._changed, name, shape))
        return self._pool[name, shape]

    def _set(self, field: _Field, name: str, value: Any, columns: Sequence[str]) -> None:
        sort, info, control = self._model.sort_of(name), self._model.model_fields[name], field.input
        control.tooltip = info.description
        if field.shape == "choice":
            choices = METRICS if sort == "metric" else columns if sort == "column" else _choices(info.annotation)
            blank = [("–", None)] if value is None or info.default is None else []
            set_options(control, blank + [(e, e) for e in dict.fromkeys([*choices, value]) if e is not None], value)
        elif field.shape in ("tags", "lines"):
            texts = [_quoted(each) for each in value or ()]
            if field.shape == "tags" and sort == "columns":
                control.children[-1].options = tuple(map(_quoted, columns))
            control.value = texts if field.shape == "tags" else "\n".join(texts)
        elif field.shape == "flag":
            control.value = bool(value)
        else:
            if field.shape == "zone":
                control.options = _zones()
            as_share = sort == "share" and value is not None and not isinstance(value, str)
            control.value = share_text(value) if as_share else "" if value is None else str(value)

    def _changed(self, name: str, shape: str, value: Any) -> None:
        if name not in self._model.model_fields:  # It was typed for a rule that has been closed since.
            return
        if shape in ("tags", "lines"):
            value = [
                _unquoted(each.strip()) for each in (value if shape == "tags" else value.split("\n")) if each.strip()
            ]
        elif shape in ("text", "zone"):
            value = (value.strip() if self._model.sort_of(name) in _TRIMMED else value) or None
        self._typed[name], self._last_changed = value, name
        self.try_as_it_is()


def _quoted(text: str) -> str:
    """An input drops the spaces at a value's edges and cannot hold an empty one, so such values stand in quotes."""
    plain = text and text == text.strip() and text.isprintable() and not text.startswith('"')
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _unquoted(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(text)) if text.startswith('"') else text
    return text


@cache
def _zones() -> tuple[str, ...]:
    return tuple(sorted(available_timezones()))
