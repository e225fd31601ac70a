"""Makes the pictures in docs/images, in real JupyterLab.

Run: python docs/screenshots.py
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.browser import lab

IMAGES = Path(__file__).parent / "images"
# Ten good nights under two versions, and then the bad one.
STORY = """
from datetime import UTC, datetime, timedelta
import workbench as wb

ws, orders, bad_night = wb.Workspace(), wb.sample("orders"), wb.sample("orders_bad_night")
contract = wb.propose(orders, name="orders")
said = {"channel": {"description": "Where the order was placed."}, "amount": {"unit": "EUR"}}
contract = ws.save(contract.replace(columns=[each.replace(**said.get(each.name, {})) for each in contract.columns]))
for night in range(11):
    if night == 6:
        strict = wb.AcceptedValues(id="channel.accepted_values", values=["Retail", "Wholesale", "Catering"])
        contract = ws.save(contract.with_rule(strict))
    data = bad_night if night == 10 else orders.head(10_000 + 200 * night)
    ws.check("orders", data, now=datetime(2026, 2, 20, 1, tzinfo=UTC) + timedelta(days=night))
editor = wb.edit(bad_night, "orders")
editor
"""


def shoot(book, name):
    book.page.mouse.move(0, 0)
    book.page.evaluate("document.activeElement.blur()")
    book.settle()
    picture = Image.open(io.BytesIO(book.editor.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as root,
        lab.chromium() as browser,
        lab.jupyter_lab(root) as address,
        lab.notebook(browser, address, root, [STORY], width=1400, height=1600, scale=1.5) as book,
    ):
        book.run(0)
        book.editor.wait_for()
        shoot(book, "editor")
        book.click("History")
        book.editor.locator(".vega-embed .marks").nth(2).wait_for()
        shoot(book, "history")
        book.click("Rules", "amount", "Is between")
        book.type("Max", "900")
        book.type("Tolerance", "0")
        book.theme("Dark")
        shoot(book, "editor-dark")
        book.theme("Light")
        book.click("channel", "Accept “Online”", "Changes")
        shoot(book, "changes")
