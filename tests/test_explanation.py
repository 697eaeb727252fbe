import math
from pathlib import Path

import pytest

import topomatch as tm


def test_a_conflict_is_the_first_reason():
    found = tm.explain("North Kivu", "Sud-Kivu")
    assert found.folded == ("north kivu", "sud kivu")
    assert found.score == tm.score("North Kivu", "Sud-Kivu")
    assert found.reasons[0].name == "quality_conflict"
    assert found.reasons[0].effect < 0
    assert "opposed words" in str(found)


def test_effects_add_up_to_the_difference_in_log_odds():
    def baseline(a, b):
        found = tm.explain(a, b)
        return math.log(found.score / (1 - found.score)) - sum(r.effect for r in found.reasons)

    assert baseline("Москва", "Moscow") == pytest.approx(baseline("Oslo", "Nairobi"), abs=1e-3)


def test_identical_names_have_one_reason():
    assert [reason.name for reason in tm.explain("Évora", "EVORA").reasons] == ["identical"]


def test_a_model_of_plain_metrics_shows_the_names_as_typed():
    model = tm.Model.load(Path(__file__).parent / "fixtures" / "svm.tmm")
    found = model.explain("Évora", "Ebora")
    assert found.folded == ("Évora", "Ebora")
    assert {reason.name for reason in found.reasons} <= set(tm.METRICS)


def test_missing_and_wrong_input():
    found = tm.explain("?", "Oslo")
    assert math.isnan(found.score)
    assert "no letter or digit" in str(found)
    with pytest.raises(TypeError, match="two strings, not list"):
        tm.explain(["Oslo"], "Oslo")
