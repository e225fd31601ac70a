"""A small contract and its data, good and bad."""

import contextlib
import json
from datetime import UTC, date, datetime, timedelta

import polars as pl

import workbench as wb

NOW = datetime(2026, 3, 2, 1, tzinfo=UTC)
RULE = "channel.accepted_values"
ID_AND_CHANNEL = """\
  - name: id
    type: integer
    rules: [{kind: unique}]
  - name: channel
    type: string
    rules: [{kind: accepted_values, values: [Retail, Wholesale]}]"""
TEXT = f"""\
name: orders
watermark: day
columns:
{ID_AND_CHANNEL}
  - name: amount
    type: number
    rules: [{{kind: range, min: 0, severity: warning}}]
  - {{name: day, type: date}}
"""


def contract(more=""):
    return wb.loads(TEXT + more)


def orders(rows=100, *, online=0, negative=0):
    """The last rows, which have the latest days, are the `online` ones."""
    return pl.DataFrame(
        {
            "id": range(rows),
            "channel": ["Retail"] * (rows - online) + ["Online"] * online,
            "amount": [-1.0] * negative + [9.5] * (rows - negative),
            "day": [date(2026, 3, 1) - timedelta(days=rows - 1 - row) for row in range(rows)],
        },
        schema={"id": pl.Int64, "channel": pl.String, "amount": pl.Float64, "day": pl.Date},
    )


def hours(count):
    return NOW + timedelta(hours=count)


def configure(ws, text):
    (ws.folder / ".workbench").mkdir(parents=True, exist_ok=True)
    (ws.folder / ".workbench/settings.yaml").write_text(text)


def mail_settings(mailbox, to="data-team@example.com", more="security: none"):
    return f"""\
connections:
  mail: {{type: smtp, host: 127.0.0.1, port: {mailbox.port}, sender: contracts@example.com,
    allowed_domains: [example.com], {more}}}
notify:
  orders:
    - {{connection: mail, to: [{to}]}}
"""


def actions(ws):
    return ws.audit()["action"].to_list()


def logged(ws, last=None):
    """The audit log's actions, each with its detail."""
    return [(action, json.loads(detail)) for action, detail in ws.audit(limit=last).select("action", "detail").rows()]


def night(ws, served, data, **options):
    """A publication that may be refused."""
    with contextlib.suppress(wb.ContractViolation):
        ws.publish("orders", data, to=served, **options)


def on_read(frame, action):
    """A lazy frame that does something whenever it is read."""
    return frame.lazy().map_batches(lambda batch: (action(), batch)[1], schema=frame.schema)


def signal(ws, name="orders"):
    """The latest signal, as a new consumer is told it."""
    return ws.consumer("observer", on=[name]).poll().inputs[name]
