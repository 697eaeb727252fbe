from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED
