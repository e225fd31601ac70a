from datetime import timedelta

import polars as pl
import pytest

import workbench as wb
from tests.workspace.orders import NOW, contract, hours, orders
from workbench.workspace import Backstage


def freshness(more="", max_age="26h"):
    return contract(f"table: [{{kind: freshness, max_age: {max_age}, {more}}}]")


def sweeps(ws):
    return ws.history("orders").filter(trigger="freshness").select("checked_at", "status").rows()


def test_a_sweep_records_only_changes_and_reads_no_data(ws, served, mail):
    ws.save(freshness())
    ws.publish("orders", orders(), to=served, now=NOW)
    served.unlink()
    assert repr(ws.sweep(now=hours(26))) == "Nothing has changed." and ws.state("orders") == "respected"
    assert "orders is stale: Violated" in repr(ws.sweep(now=hours(27)))
    ws.sweep(now=hours(28))
    assert sweeps(ws) == [(hours(27), "failed")] and ws.state("orders") == "violated"
    assert ws.status(now=hours(28)).select("age", "max_age").row(0) == (timedelta(hours=28), timedelta(hours=26))
    ws.publish("orders", orders(), to=served, now=hours(29))
    ws.sweep(now=hours(30))
    assert mail.events == ["dataset.stale", "dataset.fresh"] and ws.state("orders") == "respected"


def test_a_dataset_never_updated_or_switched_off_alerts_no_one(ws, served, mail):
    saved = ws.save(freshness())
    ws.check("orders", orders(), now=NOW, updated_at=NOW)
    ws.sweep(now=hours(100))
    ws.publish("orders", orders(), to=served, now=NOW)
    ws.save(saved.replace(active=False))
    ws.sweep(now=hours(100))
    assert sweeps(ws) == [] and mail.events == []


def test_the_newest_value_is_remembered_and_a_refusal_does_not_refresh_it(ws, served, mail):
    ws.save(freshness("column: day, severity: warning"))
    ws.publish("orders", orders(), to=served, now=NOW)
    with pytest.raises(wb.ContractViolation):
        ws.publish("orders", orders(online=1).with_columns(pl.col("day") + timedelta(1)), to=served, now=hours(24))
    assert not ws.sweep(now=hours(25)).changes  # The first of March lasts until its midnight.
    assert ws.sweep(now=hours(25.1)).changes and ws.state("orders") == "update_refused"
    assert mail.events == ["contract.refused", "dataset.stale"]


def test_a_masked_column_goes_stale_too_though_its_value_is_not_kept(ws, served):
    ws.save(freshness("column: day").replace(tags=["pii"]))
    ws.publish("orders", orders(), to=served, now=NOW)
    assert not ws.sweep(now=hours(20)).changes and ws.sweep(now=hours(51)).changes
    assert Backstage(ws).recent("orders")[-1].report["freshness"].observed == "***"


def test_staleness_is_noticed_after_an_unchecked_save_and_after_a_manual_check(ws, served, mail):
    ws.publish("orders", orders(), to=served, now=NOW)
    ws.save(freshness())
    ws.sweep(now=hours(1))
    assert ws.state("orders") == "not_checked"
    assert not ws.check("orders", now=hours(27)).ok and mail.events == []
    ws.sweep(now=hours(28))
    ws.save(freshness(max_age="20h"))
    ws.sweep(now=hours(29))
    assert mail.events == ["dataset.stale"] and ws.state("orders") == "violated"


def test_a_waiver_of_freshness_begins_and_ends_with_the_sweeps(ws, served):
    ws.save(freshness())
    ws.publish("orders", orders(), to=served, now=NOW)
    ws.waive("orders", "freshness", until=hours(40), reason="holiday")
    assert [ws.sweep(now=hours(hour)).changes[0].state for hour in (30, 41)] == ["warning", "violated"]


def test_a_checkpoint_is_judged_once_and_a_late_update_still_gets_in(ws, served, mail):
    ws.save(freshness("check_at: 0 7 * * *", "7h"))
    ws.publish("orders", orders(), to=served, now=NOW)
    for hour in (6, 20, 29.9):
        assert not ws.sweep(now=hours(hour)).changes
    assert ws.sweep(now=hours(30)).changes and not ws.sweep(now=hours(30.5)).changes
    assert ws.publish("orders", orders(), to=served, now=hours(31)).valid
    assert not ws.sweep(now=hours(32)).changes and ws.state("orders") == "respected"
    assert mail.events == ["dataset.stale", "dataset.fresh"]


def test_a_checkpoint_is_about_the_last_update_at_or_before_it(ws, served):
    ws.save(freshness("check_at: 0 7 * * *", "7h"))
    ws.publish("orders", orders(), to=served, now=hours(7))
    assert not ws.sweep(now=hours(8)).changes  # Nothing was there at seven, so nothing was late.
    ws.publish("orders", orders(), to=served, now=hours(31))
    assert ws.sweep(now=hours(32)).changes
    assert ws.check("orders", now=hours(33))["freshness"].observed == 23 * 3600


@pytest.mark.parametrize(
    ("evening", "judged"),
    [("2026-03-28T21:00Z", "2026-03-29T01:00:00+00:00"), ("2026-10-24T21:00Z", "2026-10-25T00:30:00+00:00")],
    ids=["the hour is skipped", "the hour is repeated"],
)
def test_a_checkpoint_occurs_once_on_a_night_when_the_clocks_change(local, served, evening, judged):
    local.save(freshness("check_at: 30 2 * * *, timezone: Europe/Rome", "1h"))
    start = local.publish("orders", orders(), to=served, now=evening).report.checked_at
    for step in range(1, 16):
        now = start + timedelta(minutes=30 * step)
        if local.sweep(now=now).changes:  # An update that a second judgement would find stale again.
            local.publish("orders", orders(), to=served, now=now, updated_at=start, validate=False)
    assert [at.isoformat() for at, _ in sweeps(local)] == [judged]


def test_one_malformed_contract_does_not_stop_the_sweep(ws, served, tmp_path):
    for name in ("a", "orders"):
        ws.publish(ws.save(freshness().replace(name=name)), orders(), to=tmp_path / f"{name}.csv", now=NOW)
    (ws.folder / "a.yaml").write_text("colums: []")
    done = ws.sweep(now=hours(27))
    assert [each.dataset for each in done.changes] == ["orders"] and "colums" in done.problems[0]
