"""The status page: read-only, with no script, and nothing fetched from elsewhere."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from workbench import render
from workbench.render import charts
from workbench.render.workspaces import ago
from workbench.results import Findings
from workbench.server import bodies
from workbench.server.access import Reader, admit, cookie_name, service_of
from workbench.server.failures import Refusal
from workbench.server.scoped import ScopedWorkspace
from workbench.server.shapes import PRIVATE
from workbench.workspace import Backstage, overview, tokens
from workbench.workspace.ledger import Recorded

_HEADERS = PRIVATE | {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
}
_OWN_PAGE = re.compile(r"/(datasets/[\w%.~/-]+)?(\?[\w%.~=&+-]*)?", re.ASCII)
_MOST_TRENDS, _FEWEST_RULES = 3, 8

router = APIRouter(include_in_schema=False)


@router.get("/")
def index(scoped: Reader, request: Request, state: str = "", q: str = "") -> Response:
    every = scoped.summaries()
    found = [each for each in every if q.strip().casefold() in each.name.casefold()]
    counts = Counter(each.state.value for each in found)
    state = state if state in render.STATES else ""
    shown = [each for each in found if state in ("", each.state)]
    lines = [replace(line, link=f"/datasets/{quote(line.name)}") for line in overview.as_lines(shown)]
    tiles = [
        (key, mark, counts[key], _index_link("" if key == state else key, q)) for key, mark in render.STATES.items()
    ]
    table = render.workspace_html(lines, styled=False) if lines else None
    return _page(
        request, "Datasets", "index", scoped, any_at_all=bool(every), tiles=tiles, table=table, state=state, q=q
    )


@router.get("/datasets/{name:path}")
def dataset(scoped: Reader, request: Request, name: str) -> Response:
    [summary] = scoped.summaries(name)
    contract = None if summary.problem else scoped.contract(name)
    checks = scoped.recent(name, charts.MOST_CHECKS)
    drawn = tuple((each.trigger, each.report) for each in checks if each.status != "skipped")
    return _page(
        request,
        name,
        "dataset",
        scoped,
        summary=summary,
        contract=contract,
        terms=contract and render.contract_html(contract, whole=True, styled=False),
        checks=checks,
        reports=_reports(checks, summary, scoped.standing(name)),
        wide=drawn and _charts(drawn, charts.WIDE),
        narrow=drawn and _charts(drawn[-charts.NARROW.slots :], charts.NARROW),
        age=summary.updated_at and ago(datetime.now(UTC) - summary.updated_at),
    )


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    _refuse_other_sites(request)
    service = service_of(request)
    form = parse_qs((await bodies.limited(request, service.limits.form_bytes).body()).decode(errors="replace"))
    secret, target = (form.get(key, [""])[0].strip() for key in ("token", "next"))
    try:
        admit(request, await run_in_threadpool(tokens.find, Backstage(service.workspace).home, secret), "view")
    except Refusal as refusal:
        problem = refusal.detail if refusal.status == 403 else "That token is not known, or it was revoked."
        return _sign_in_page(request, refusal, target, problem)
    response = RedirectResponse(_own(target), 303, _HEADERS)
    response.set_cookie(cookie_name(request), tokens.page_key(secret), httponly=True, secure=request.url.is_secure)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    _refuse_other_sites(request)
    response = RedirectResponse("/", 303, _HEADERS)
    response.delete_cookie(cookie_name(request))
    return response


def failure_page(request: Request, refusal: Refusal) -> Response:
    if refusal.status == 401:
        query = request.scope["query_string"].decode(errors="replace")
        return _sign_in_page(request, refusal, quote(request.scope["path"]) + (query and f"?{query}"), "")
    title = HTTPStatus(refusal.status).phrase.capitalize()
    detail = "There is no page at this address." if refusal.detail == "Not Found." else refusal.detail
    return _page(request, title, "failure", status=refusal.status, headers=refusal.headers, detail=detail)


def _sign_in_page(request: Request, refusal: Refusal, target: str, problem: str) -> Response:
    values = {"target": _own(target), "problem": problem}
    return _page(request, "Sign in", "sign_in", None, refusal.status, refusal.headers, **values)


def _own(target: str) -> str:
    return target if _OWN_PAGE.fullmatch(target) else "/"


def _refuse_other_sites(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise Refusal(403, "Sign in and out from this server's own page.")


def _index_link(state: str, search: str) -> str:
    query = urlencode({key: value for key, value in (("state", state), ("q", search)) if value})
    return f"/?{query}" if query else "/"


def _reports(
    checks: Sequence[Recorded], summary: overview.Summary, standing: Findings | None
) -> list[tuple[str, Recorded | None, Markup | None]]:
    """The last one. Where that is not what the state rests on, those too."""
    found: list[tuple[str, Recorded | None, Findings]] = [("Last report", each, each.report) for each in checks[-1:]]
    if summary.state == "update_refused":
        refusals = [each for each in checks if each.outcome == "refused"]
        found[:0] = [("The refused update", each, each.report) for each in refusals[-1:] if each is not checks[-1]]
    if standing and standing.results and all(standing.checked_at != report.checked_at for *_, report in found):
        found.append(("The data being served", None, standing))
    return [
        (
            title,
            check,
            None if check and check.status == "skipped" else render.report_html(report, whole=True, styled=False),
        )
        for title, check, report in found
    ]


@lru_cache(maxsize=64)
def _charts(checks: tuple[tuple[str, Findings], ...], size: charts.Size) -> tuple[Markup, ...]:
    """Kept by what they show, which differs from token to token."""
    broken = dict.fromkeys(each.id for _, report in reversed(checks) for each in (*report.failures, *report.warnings))
    counted = {each.id for _, report in checks for each in report.results if each.violations}
    trends = [each for each in broken if each in counted][:_MOST_TRENDS] if len(checks) > 1 else []
    rules = min(max(len(broken), _FEWEST_RULES), charts.MOST_RULES)
    drawn = [charts.heat_map(checks, most_rules=rules, size=size), charts.row_counts(checks, size=size)]
    return tuple(map(charts.svg, [*drawn, *(charts.rule_trend(checks, each, size=size) for each in trends)]))


def _page(
    request: Request,
    title: str,
    template: str,
    scoped: ScopedWorkspace | None = None,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **values: Any,
) -> Response:
    body = render.template(
        _packaged("frame.html"),
        styles=Markup(_packaged("pages.css")),
        content=render.template(_packaged(f"{template}.html"), title=title, **values),
        holder=scoped and scoped.token.name,
        signed_in=scoped is not None and cookie_name(request) in request.cookies,
        now=datetime.now(UTC),
    )
    return HTMLResponse(render.page(f"{title} · Contract Workbench", body), status, _HEADERS | dict(headers or {}))


@cache
def _packaged(name: str) -> str:
    return (files("workbench.server") / "templates" / name).read_text(encoding="utf-8")
