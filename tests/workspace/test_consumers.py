from datetime import date

import pytest

import workbench as wb
from tests.workspace.orders import contract, hours, orders


@pytest.fixture
def publish(ws, tmp_path):
    ws.save(contract().replace(name="returns"))
    return lambda name, data=None, **options: ws.publish(
        name, orders() if data is None else data, to=tmp_path / f"{name}.parquet", **options
    )


def test_all_waits_for_every_input_and_any_for_one(ws, publish):
    both, either = (ws.consumer(each, on=["orders", "returns"], require=each) for each in ("all", "any"))
    assert not both.poll() and not either.poll()
    publish("orders")
    assert not both.poll() and both.poll().missing == ["returns"] and either.poll().reason == "signals"
    either.poll().done()
    both.poll().done()
    publish("returns")
    assert both.poll() and either.poll().missing == ["orders"]
    assert "all should run" in repr(both.poll()) and "returns" in both.poll()._repr_html_()


def test_the_position_moves_only_when_the_work_succeeds_and_only_past_what_it_saw(ws, publish):
    consumer = ws.consumer("report", on=["orders"])
    publish("orders", orders()[:50])
    with pytest.raises(ZeroDivisionError), consumer.turn() as turn:
        assert turn and 1 / 0
    with consumer.turn() as turn:
        assert turn.inputs["orders"].since is None
        publish("orders")
    publish("orders", orders()[:10])
    with consumer.turn() as turn:
        told = turn.inputs["orders"]
        assert (told.since, told.watermark, told.report.rows) == (date(2026, 1, 10), date(2026, 3, 1), 10)
    assert not consumer.poll()


def test_with_only_valid_an_input_counts_only_while_its_latest_signal_is_valid(ws, publish):
    careful, careless = ws.consumer("a", on="orders", only_valid=True), ws.consumer("b", on="orders")
    publish("orders")
    publish("orders", orders(online=1), on_violation="warn")
    assert not careful.poll() and careless.poll() and careless.poll().invalid == ["orders"]
    publish("orders")
    assert careful.poll()


def test_a_deadline_fires_anyway_once_for_each_occurrence(ws, publish):
    consumer = ws.consumer("report", on=["orders", "returns"], deadline="0 7 * * *", timezone="Europe/Rome")
    publish("orders")
    assert not consumer.poll(now=hours(4.9))
    assert consumer.poll(now=hours(5)).reason == consumer.poll(now=hours(6)).reason == "deadline"
    assert consumer.poll(now=hours(6)).missing == ["returns"]
    consumer.poll(now=hours(6)).done()
    assert not consumer.poll(now=hours(28)) and consumer.poll(now=hours(29)).missing == ["orders", "returns"]


@pytest.mark.parametrize(
    "wrong", [{"on": ["order"]}, {"on": []}, {"require": "some"}, {"deadline": "daily"}, {"timezone": "Rome"}], ids=str
)
def test_a_mistake_in_a_consumer_is_an_error_and_not_an_endless_wait(local, wrong):
    with pytest.raises(wb.WorkbenchError):
        local.consumer("report", **{"on": ["orders"], **wrong})
