import signal
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and the tests of it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED
