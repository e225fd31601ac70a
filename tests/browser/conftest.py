from contextlib import ExitStack

import pytest

from tests.browser import lab


@pytest.fixture(scope="package")
def browser():
    """Chromium under Playwright. It ends with this package, because Playwright keeps an event loop running."""
    if not lab.chromium_path():
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    with lab.chromium() as found:
        yield found


@pytest.fixture(scope="package")
def jupyter(browser, tmp_path_factory):
    """The address of a JupyterLab that `workbench lab` started, and the folder that it serves."""
    root = tmp_path_factory.mktemp("lab")
    with lab.jupyter_lab(root, ("-m", "workbench", "lab")) as address:
        yield address, root


@pytest.fixture
def notebook(browser, jupyter):
    """Opens a notebook with the given cells. The test fails if any request tried to leave the machine."""
    opened = []
    with ExitStack() as stack:

        def open_notebook(*cells, **size):
            opened.append(stack.enter_context(lab.notebook(browser, *jupyter, cells, **size)))
            return opened[-1]

        yield open_notebook
    assert [url for each in opened for url in each.outside] == []
