from contextlib import ExitStack

import pytest

from tests.server.serving import serving


@pytest.fixture
def start(tmp_path):
    """Starts the server, with other limits if they are given."""
    with ExitStack() as stack:
        yield lambda **limits: stack.enter_context(serving(tmp_path, **limits))


@pytest.fixture
def site(start):
    return start()
