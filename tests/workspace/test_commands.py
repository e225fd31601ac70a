import json
import sys
from pathlib import Path

import pytest

from tests.workspace.orders import NOW, RULE, TEXT, configure, contract, hours, mail_settings, orders

TO = ("--to", "warehouse/orders.parquet")


@pytest.fixture(autouse=True)
def _files(run):
    orders().write_parquet("good.parquet")
    orders(online=3).write_parquet("bad.parquet")


def test_save_list_show_history_and_remove(run):
    assert "no contracts" in run("list").err and not Path("contracts").exists()
    Path("c.yaml").write_text(TEXT)
    assert run("save", "c.yaml").out == "Saved orders as version 1.\n"
    assert run("save", "c.yaml").out == "orders stays at version 1.\n"
    Path("c.yaml").write_text(TEXT.replace("Wholesale", "Online"))
    run("save", "c.yaml")
    assert "orders" in run("list").out and json.loads(run("list", "--json").out)[0]["version"] == 2
    assert "Wholesale" in run("show", "orders@1").out and "version: 2" in run("show", "orders", "--yaml").out
    assert "no recorded checks" in run("history", "orders").err
    run("publish", "orders", "good.parquet", *TO, "--batch", "=1+1", "--now", NOW)
    assert "2026-03-02 01:00:00Z  publish" in run("history", "orders").out
    assert json.loads(run("history", "orders", "--json").out)[0]["checked_at"] == "2026-03-02T01:00:00Z"
    assert "'=1+1" in run("history", "orders", "--csv").out
    assert run("remove", "orders").status == 0 and "contract.delete" in run("audit").out


@pytest.mark.parametrize(
    "arguments",
    [
        ("show", "order"),
        ("history", "order"),
        ("status", "order"),
        ("audit", "order"),
        ("notify", "order"),
        ("save", "absent.yaml"),
        ("publish", "order", "good.parquet", *TO),
        ("publish", "orders", "absent.parquet", *TO),
        ("waive", "orders", RULE, "--until", "soon", "--reason", "x"),
        ("waive", "orders", RULE, "--until", "3d"),
        ("notify", "orders", "--to", "a@example.com"),
        ("consume", "report", "--done"),
        ("sweep", "--workspace", "elsewhere"),
        ("move-state",),
    ],
    ids=" ".join,
)
def test_a_mistake_exits_2_in_a_line(local, run, arguments):
    ran = run(*arguments)
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (2, "", 1)


def test_publish_exits_0_when_it_holds_and_1_when_refused_or_violated(local, run):
    assert run("publish", "orders", "good.parquet", *TO, "--dry-run").status == 0 and not Path("warehouse").exists()
    assert json.loads(run("publish", "orders", "good.parquet", *TO, "--json").out)["watermark"] == "2026-03-01"
    refused = run("publish", "orders", "bad.parquet", *TO, "--batch", "night-2", "--json")
    assert refused.status == 1 and RULE in refused.err and not json.loads(refused.out)["published"]
    assert "Update refused" in run("status").out and "night-2" in run("status").out
    assert (run("status").status, run("status", "--check").status) == (0, 1)
    assert run("publish", "orders", "bad.parquet", *TO, "--on-violation", "warn").status == 1
    assert run("publish", "orders", "bad.parquet", *TO, "--on-violation", "quarantine").status == 0
    assert run("publish", "orders", "bad.parquet", *TO, "--no-validate").status == 0
    assert run("waive", "orders", RULE, "--until", "2d", "--reason", "a trial").status == 0
    assert "a trial" in run("waive", "orders").out and run("publish", "orders", "bad.parquet", *TO).status == 0
    assert run("publish", "orders", "bad.parquet", *TO, "--strict").status == 1
    run("waive", "orders", RULE, "--end")
    assert run("publish", "orders", "bad.parquet", *TO).status == 1


def test_notify_sweep_and_status_follow_freshness(local, run, mailbox):
    local.save(contract("table: [{kind: freshness, max_age: 26h}]"))
    configure(local, mail_settings(mailbox))
    assert run("notify", "orders", "--to", "b@example.org").status == 2
    assert run("notify", "orders", "--to", "a@example.com").out == "mail: a@example.com\n"
    assert "a@example.com" in run("notify", "orders", "--test").out
    run("publish", "orders", "good.parquet", *TO, "--now", NOW)
    assert run("sweep", "--now", hours(1)).out == "" and "orders is stale" in run("sweep", "--now", hours(27)).out
    assert "27 h  26 h" in run("status", "--now", hours(27)).out and len(mailbox.messages) == 2
    assert "Nobody" in run("notify", "orders", "--remove").out
    assert json.loads(run("audit", "--json", "--limit", "1").out)[0]["detail"] == {"recipients": []}


def test_a_scheduler_can_ask_and_then_confirm(local, run):
    ask = ("consume", "report", "--on", "orders")
    assert run(*ask).status == 1
    run("publish", "orders", "good.parquet", *TO)
    assert run(*ask).status == 0 and json.loads(run(*ask, "--json").out)["inputs"]["orders"]["valid"]
    assert run("consume", "report", "--done").status == 0 and run(*ask).status == 1


def test_a_command_runs_only_when_due_and_is_done_only_when_it_succeeds(local, run):
    def consume(code):
        return run("consume", "report", "--on", "orders", "--", sys.executable, "-c", code).status

    assert consume("exit(7)") == 0
    run("publish", "orders", "good.parquet", *TO)
    assert consume("exit(7)") == 7
    assert consume("import os, shutil; shutil.copy(os.environ['WORKBENCH_TURN'], 'told.json')") == 0
    assert json.loads(Path("told.json").read_text())["reason"] == "signals" and consume("exit(7)") == 0
