"""The one Jinja environment, and the stylesheet that all HTML shares.

What these functions return is `Markup`: a `str` that another template includes as it is. Any other value is escaped.
"""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from workbench import words
from workbench.render.marks import OUTCOMES, STATES, STATUSES, Mark, mark_of
from workbench.render.text import dotted, printable

if TYPE_CHECKING:
    import jinja2

# Without the last two, a notebook would typeset whatever lies between two dollar signs.
_SCOPE = "wb tex2jax_ignore mathjax_ignore"


def template(source: str, /, **values: Any) -> Markup:
    """Render a Jinja template, bare: for a part of something that already has the stylesheet."""
    return Markup(_compiled(source).render(values))


def fragment(source: str, /, **values: Any) -> Markup:
    """Render a Jinja template in the shared style: all that a `_repr_html_` needs."""
    return wrap(template(source, **values))


def wrap(body: str, *, styled: bool = True) -> Markup:
    """Put HTML in the stylesheet's scope, with the stylesheet unless the page has it already."""
    return Markup('<div class="{}">{}{}</div>').format(_SCOPE, stylesheet() if styled else "", body)


def page(title: str, body: str) -> Markup:
    """A whole document that needs nothing from outside, light or dark as the reader prefers."""
    return packaged(
        "page.html", title=title, body=body, styles=stylesheet() + style_element(__package__, "templates/page.css")
    )


def stylesheet() -> Markup:
    """The `<style>` element. It applies within the class `wb`."""
    return style_element(__package__, "templates/style.css")


def symbol(mark: Mark) -> Markup:
    """The coloured symbol alone; its label is there for the pointer and for screen readers."""
    html = Markup('<span class="wb-symbol wb-{0.tone}" role="img" title="{0.label}" aria-label="{0.label}">{1}</span>')
    return html.format(mark, mark.symbol)


def badge(mark: Mark) -> Markup:
    """The symbol and its label, as a pill."""
    return Markup('<span class="wb-badge wb-{}">{}</span>').format(mark.tone, printable(str(mark)))


def state_badge(state: str) -> Markup:
    """The pill of one of a dataset's five states."""
    return badge(STATES[state])


def packaged(name: str, /, **values: Any) -> Markup:
    """Render one of the files in `templates`."""
    return Markup(_environment().get_template(name).render(values))


@cache
def style_element(package: str, file: str) -> Markup:
    """A package's CSS file, made small: every output of a notebook carries a copy."""
    css = files(package).joinpath(file).read_text(encoding="utf-8")
    return Markup("<style>" + re.sub(r"/\*.*?\*/|\n\s*", "", css, flags=re.DOTALL) + "</style>")


@lru_cache(maxsize=256)
def _compiled(source: str) -> "jinja2.Template":
    return _environment().from_string(source)


def _shown(value: object) -> object:
    if value is None:
        return ""
    return value if hasattr(value, "__html__") else printable(str(value), keep="\n\t")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("workbench.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(badge=badge, state_badge=state_badge, symbol=symbol, mark_of=mark_of, dotted=dotted)
    environment.globals.update(OUTCOMES=OUTCOMES, STATES=STATES, STATUSES=STATUSES)
    environment.filters.update({name: getattr(words, name) for name in ("cut", "number", "percent", "plural", "span")})
    return environment
