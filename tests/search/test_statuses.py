import numpy as np
import pytest

import topomatch as tm
from topomatch.model import default_model

FILLER = 150_000


@pytest.fixture(scope="module")
def long_list():
    rows = [
        (1, "Kinango", 1),
        (2, "Kinanggo", 1),
        (3, "Kinnango", 9),
        (4, "Aberystwyth", 1),
        (5, "Évreux", 1),
    ]
    ids, names, weights = map(list, zip(*rows, strict=True))
    return tm.Gazetteer(
        names + [str(n) for n in range(FILLER)],
        ids + list(range(100, 100 + FILLER)),
        columns={"zone": [1] * len(rows) + [2] * FILLER},
        weights=weights + [1] * FILLER,
    )


@pytest.mark.parametrize("name", ["Aberystwyth", "ABERYSTWYTH", "Évreux", "ÉVREUX", "evreux"])
def test_a_name_with_no_like_is_accepted_in_a_long_list(long_list, name):
    assert long_list.search(name).status[0] == "accepted"


def test_an_exact_name_among_its_likes_needs_more_reason_in_a_long_list(long_list):
    found = long_list.search(["Kinango", "Kinnango"])
    assert (found.status.tolist(), found.exact_in_review) == (["review", "accepted"], 1)
    assert long_list.search("Kinango", trust_exact=True).status[0] == "accepted"
    assert long_list.search("Kinango", where={"zone": 1}).status[0] == "accepted"


def test_an_exact_name_among_its_likes_is_accepted_in_a_short_list():
    names = ["Kinango", "Kinanggo", "Kinnango", "Kinanga", "Évreux", "Évreaux"]
    found = tm.Gazetteer(names, [0, 1, 2, 2, 3, 4]).search([*names, "ÉVREUX"], 1)
    assert found.status.tolist() == ["accepted"] * 7
    assert found.ids[:, 0].tolist() == [0, 1, 2, 2, 3, 4, 3]


@pytest.mark.parametrize("weights", [None, [1, 5, 5]])
def test_a_main_name_is_trusted_more_than_another(weights):
    def confidence(names):
        gazetteer = tm.Gazetteer([*names, "Mediolano"], [1, 1, 2], weights=weights)
        return gazetteer.search("Mediolanum").confidence[0]

    assert confidence(["Mediolanum", "Évreux"]) > confidence(["Évreux", "Mediolanum"])


def test_a_filter_does_not_remove_the_chance_of_a_lookalike(long_list):
    filtered = long_list.search("Aberistwith", where={"zone": 1})
    alone = tm.Gazetteer(["Aberystwyth"]).search("Aberistwith")
    assert filtered.scores[0, 0] == alone.scores[0, 0]
    assert long_list.search("Aberistwith").confidence < filtered.confidence < alone.confidence


def test_the_blend_was_fitted_to_this_model():
    """If this fails, fit `blend` and statuses.py anew: bench/search_recall.py --validation."""
    pairs = {
        ("Muenchen", "München"): 0.73249,
        ("Gandawah", "Khandowa"): 0.96109,
        ("Piombino", "Palombina"): 0.28025,
        ("Омск", "Tomsk"): 0.97017,
        ("North Kivu", "South Kivu"): 0.00149,
        ("Isola", "Isola di Capo Rizzuto"): 0.42870,
    }
    scores = default_model().score(*map(list, zip(*pairs, strict=True)))
    np.testing.assert_allclose(scores, list(pairs.values()), atol=1e-4)
