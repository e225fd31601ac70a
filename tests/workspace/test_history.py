import threading

import polars as pl
import pytest

import workbench as wb
from tests.workspace.orders import NOW, RULE, contract, hours, orders
from workbench.errors import Cancelled
from workbench.sources import Watch
from workbench.workspace import Backstage

DRIFT = "table: [{kind: drift, max_change: 20%, window: 3}]"


def test_each_check_is_a_row_and_moves_the_state(ws):
    assert ws.state("orders") == "not_checked"
    for hour, (data, state) in enumerate(
        [(orders(), "respected"), (orders(negative=1), "warning"), (orders(9, online=3), "violated")]
    ):
        ws.check("orders", data, now=hours(hour))
        assert ws.state("orders") == state
    assert ws.history("orders").select("checked_at", "trigger", "version", "status", "rows").rows() == [
        (NOW, "manual", 1, "passed", 100),
        (hours(1), "manual", 1, "warning", 100),
        (hours(2), "manual", 1, "failed", 9),
    ]
    assert ws.history("orders", limit=1)["rows"].to_list() == [9]
    assert "Violated" in ws.state("orders")._repr_html_()


def test_the_whole_report_is_stored_whatever_characters_it_has(ws):
    report = ws.check("orders", orders().with_columns(channel=pl.lit("a\0b 😀")))
    assert [each.report.to_dict() for each in Backstage(ws).recent("orders")] == [report.to_dict()]


def test_a_changed_contract_is_not_checked_until_it_is(ws):
    ws.check("orders", orders())
    ws.save(contract())
    assert ws.state("orders") == "respected"
    ws.save(contract().without(RULE))
    ws.save(contract())
    assert ws.state("orders") == "not_checked"
    assert Backstage(ws).check_saved("orders", None, {}, Watch()) is None
    assert Backstage(ws).check_saved("orders", orders(), {}, Watch()).version == 3
    assert ws.state("orders") == "respected" and Backstage(ws).recent("orders", 1)[0].trigger == "save"


def test_a_cancelled_check_is_not_recorded(ws):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        Backstage(ws).check("orders", orders(), {}, Watch(cancel=cancel))
    assert ws.history("orders").is_empty()


def test_once_published_the_state_is_about_the_served_file(ws, served):
    with pytest.raises(wb.DataError, match="never been published"):
        ws.check("orders")
    ws.publish("orders", orders(), to=served)
    assert not ws.check("orders", orders(online=3)).ok
    assert ws.state("orders") == "respected" and ws.history("orders").height == 2
    ws.save(contract("table: [{kind: row_count, min: 500}]"))
    assert Backstage(ws).check_saved("orders", orders(600), {}, Watch()).rows == 100
    assert ws.state("orders") == "violated"
    orders(600).write_parquet(served)
    assert ws.check("orders").rows == 600 and ws.state("orders") == "respected"


def test_the_served_csv_is_not_read_with_the_options_of_what_came_in(local, tmp_path):
    local.save(contract("read: {separator: ';', encoding: cp1252, decimal: ','}"))
    (tmp_path / "in.csv").write_bytes("id;channel;amount;day;città\n1;Retail;1,234;2026-03-01;Forlì\n".encode("cp1252"))
    local.publish("orders", tmp_path / "in.csv", to=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,channel,amount,day,città\n1,Retail,1.234,2026-03-01,Forlì\n"
    assert local.check("orders").status == "passed"


def test_drift_compares_with_manual_checks_until_there_is_a_publication(ws, served):
    ws.save(contract(DRIFT))
    assert ws.check("orders", orders(100))["drift"].outcome == "skipped"
    assert ws.check("orders", orders(200))["drift"].outcome == "failed"
    assert ws.publish("orders", orders(1000), to=served).report["drift"].outcome == "skipped"
    assert ws.check("orders")["drift"].outcome == "skipped"
    for _ in range(3):
        assert ws.check("orders", orders(100))["drift"].outcome == "failed"
        with pytest.raises(wb.ContractViolation):
            ws.publish("orders", orders(100), to=served)
    ws.rebaseline("orders")
    assert ws.publish("orders", orders(100), to=served).valid


def test_a_rerun_of_a_batch_counts_once_for_drift(ws, served):
    ws.save(contract(DRIFT))
    for label, rows in [("a", 100), ("b", 100), ("c", 119), ("c", 119), ("c", 119)]:
        ws.publish("orders", orders(rows), to=served, batch=label)
    assert "usually 100" in ws.check("orders", orders(130))["drift"].message
    assert ws.history("orders")["batch"].to_list() == ["a", "b", "c", "c", "c", None]


def test_a_drift_rule_that_now_measures_something_else_starts_afresh(ws, served):
    def drift(metric):
        return contract().with_rule({"kind": "drift", "metric": metric, "max_change": "10%"}, column="amount")

    ws.save(drift("mean"))
    ws.publish("orders", orders(), to=served)
    ws.save(drift("sum"))
    assert ws.publish("orders", orders(), to=served).report["amount.drift"].outcome == "skipped"


def test_a_reference_that_is_not_given_is_the_file_last_published(ws, tmp_path):
    ws.save(wb.Contract(name="channels"))
    ws.save(contract().with_rule({"kind": "reference", "dataset": "channels", "key": "code"}, column="channel"))

    def outcome(workspace, **options):
        return workspace.check("orders", orders(), **options)["channel.reference"].outcome

    assert outcome(ws) == "unevaluable"
    ws.publish("channels", pl.DataFrame({"code": ["Retail"]}), to=tmp_path / "channels.parquet")
    assert outcome(ws) == "passed"
    assert outcome(ws, references={"channels": pl.DataFrame({"code": ["Other"]})}) == "failed"
    assert outcome(Backstage(ws).acting_as("narrow", lambda name: name == "orders")) == "unevaluable"


def test_a_draft_is_checked_in_the_same_surroundings_and_not_recorded(ws, served):
    ws.publish("orders", orders(), to=served, now=NOW)
    ws.waive("orders", RULE, until=hours(9), reason="agreed")
    draft = contract("table: [{kind: drift, max_change: 20%}, {kind: freshness, max_age: 1h}]")
    around = Backstage(ws).surroundings(draft, {"now": hours(2)})
    found = around.settle(around.prepare(orders(10, online=1), Watch()).run(Watch()))
    assert [each.id for each in found.failures] == ["drift", "freshness"] and found.by_id["freshness"].observed == 7200
    assert ws.history("orders").height == 1


def test_the_audit_log_names_who_acted(ws, served):
    robot = wb.Workspace(ws.folder, actor="token:nightly")
    robot.publish("orders", orders(), to=served)
    robot.waive("orders", RULE, until="3d", reason="perché sì")
    robot.unwaive("orders", RULE)
    robot.remove("orders")
    log = ws.audit("orders", limit=4)
    assert log["action"].to_list() == ["dataset.publish", "contract.waive", "contract.unwaive", "contract.delete"]
    assert set(log["actor"]) == {"token:nightly"} and "perché sì" in log["detail"][1]
