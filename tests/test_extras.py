import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from topomatch.extras import EXTRAS, MissingExtraError, require

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("extra", ["train", "geonames", "plot", "dask"])
def test_a_hint_installs_what_the_extra_declares(extra, monkeypatch):
    declared = map(Requirement, PROJECT["optional-dependencies"][extra])
    packages = [each.name for each in declared if not each.marker or each.marker.evaluate()]
    for module in EXTRAS[extra]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError) as caught:
        require(module, extra)
    assert str(caught.value) == (
        f"this needs the extra topomatch[{extra}]: run pip install {' '.join(packages)}"
    )


def test_an_installed_xgboost_is_not_replaced(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(MissingExtraError, match=r"pip install scikit-learn$"):
        require("sklearn", "train")


def test_a_broken_install_keeps_its_own_error():
    with pytest.raises(ModuleNotFoundError, match=r"matplotlib\.nonsense"):
        require("matplotlib.nonsense", "plot")
