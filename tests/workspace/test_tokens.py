import json

import pytest

import workbench as wb
from tests.workspace.orders import logged
from workbench.workspace import Backstage, tokens


@pytest.fixture
def home(empty):
    return Backstage(empty).home


def test_a_token_is_found_by_its_secret_until_it_is_revoked(empty, home, run):
    secret, other = (
        tokens.create(home, "ci", ["admin", "edit"], ["Sales/*", "stock"]),
        tokens.create(home, "a", ["view"]),
    )
    token = tokens.find(home, secret)
    assert (token.name, token.grants, token.datasets) == ("ci", ("edit", "admin"), ("Sales/*", "stock"))
    assert [token.has(each) for each in tokens.GRANTS] == [True, True, False, True]
    assert [tokens.find(home, other).has(each) for each in tokens.GRANTS] == [True, False, False, False]
    assert [token.reaches(each) for each in ("sales/eu/x", "STOCK", "stocks", "sales")] == [True, True, False, False]
    assert tokens.find(home, other).reaches("anything") and len(secret) == 46
    key = tokens.page_key(secret)
    assert tokens.find_by_page_key(home, key) == token and tokens.find(home, key) is None

    with pytest.raises(wb.WorkbenchError, match="token named ci already"):
        tokens.create(home, "ci", ["view"])
    tokens.revoke(home, "ci")
    with pytest.raises(wb.WorkbenchError, match="No token named 'ci' is in use"):
        tokens.revoke(home, "ci")
    assert tokens.find(home, secret) is None and tokens.find(home, other)
    listed = json.loads(run("token", "list", "--json").out)
    assert [(each["name"], bool(each["revoked_at"])) for each in listed] == [("a", False), ("ci", True)]
    assert logged(empty) == [
        ("token.create", {"token": "ci", "grants": ["edit", "admin"], "datasets": ["Sales/*", "stock"]}),
        ("token.create", {"token": "a", "grants": ["view"]}),
        ("token.revoke", {"token": "ci"}),
    ]
    again = tokens.create(home, "ci", ["connect"])
    assert not tokens.find(home, again).has("view") and tokens.find(home, secret) is None


@pytest.mark.parametrize(
    ("name", "grants", "datasets", "words"),
    [
        ("a\nb", ["view"], [], "cannot name a token"),
        ("a" * 101, ["view"], [], "cannot name a token"),
        ("a" * 100, [], [], "needs a grant"),
        ("ci", ["view", "write"], [], "'write' is no grant"),
        ("ci", ["view"], ["a", " "], "A pattern is"),
        ("ci", ["view"], ["a\nb"], "A pattern is"),
    ],
)
def test_a_token_that_makes_no_sense_is_refused(tmp_path, name, grants, datasets, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        tokens.create(Backstage(wb.Workspace(tmp_path)).home, name, grants, datasets)
