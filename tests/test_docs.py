"""Every example in the manual runs, and the pages that are made from the code are current."""

import re
import runpy
from pathlib import Path

import pytest

from tests.manual import BLOCK, ROOT, in_shell
from workbench.rules import KINDS

LINK = re.compile(r"\]\((?!\w+:|#)([^)#]+)")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if re.search(r"^```(python|ipython|console)$", page.read_text("utf-8"), re.M)]


def run_command(line):
    command, _, status = line.partition("# exits ")
    ran = in_shell(command)
    assert ran.returncode == int(status[:1] or 0), f"{line}\n{ran.stdout}\n{ran.stderr}"


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch, ipython):
    monkeypatch.chdir(tmp_path)
    known, namespace = set(KINDS), ipython.user_ns
    try:
        for block in BLOCK.finditer(page.read_text("utf-8")):
            if block["file"]:
                Path(block["file"]).parent.mkdir(parents=True, exist_ok=True)
                Path(block["file"]).write_text(block["text"], "utf-8")
            elif block["language"] == "python":
                exec(compile(block["text"], page.name, "exec"), namespace)
            elif block["language"] == "ipython":
                ipython.run_cell(block["text"]).raise_error()
            elif block["language"] == "console":
                for line in re.findall(r"^\$ (.*)", block["text"], re.M):
                    run_command(line)
    finally:
        for added in KINDS.keys() - known:  # The contributors' guide registers a kind.
            del KINDS[added]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    assert [target for target in LINK.findall(text) if not (page.parent / target).exists()] == []


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run: make docs"
