import json

import numpy as np
import polars as pl
import pytest
from made_up_pairs import name, respelled
from sklearn.metrics import average_precision_score

import topomatch as tm
from topomatch.cli import main
from topomatch.evaluation import evaluate_retrieval
from topomatch.evaluation.ranking import Ranking, count_ahead
from topomatch.evaluation.retrieval import METRICS, Collection, grid_search


def gazetteer(places=40):
    """Shuffled rows of an id and a name."""
    random, rows = np.random.default_rng(0), []
    for place in range(places):
        first = name(random)
        others = {respelled(random, first, 5).upper() for _ in range(place % 4)}
        rows += [(f"p{place}", text) for text in [first, *sorted(others)]]
    return [rows[at] for at in random.permutation(len(rows))]


IDS, NAMES = map(list, zip(*gazetteer(), strict=True))


def test_a_ranking_worked_by_hand():
    # Relevant names stand 1st and 4th for one query, and 3rd for the other.
    ranking = Ranking(np.array([2, 1]), np.array([2, 0, 2]))
    assert ranking.average_precisions().tolist() == [(1 + 2 / 4) / 2, 1 / 3]
    assert [ranking.retrieved(cutoff) for cutoff in (1, 2, 3)] == [1, 1, 2]
    assert ranking.curve() == pytest.approx([(1 + 1 / 3) / 2] * 6 + [(1 / 2 + 1 / 3) / 2] * 5)


def test_without_ties_it_is_scikit_learns_average_precision():
    scores, relevant = np.random.default_rng(0).random(50), np.arange(50) < 7
    ranking = Ranking(np.array([7]), count_ahead(scores[relevant], scores[~relevant]))
    assert ranking.average_precisions() == pytest.approx(
        [average_precision_score(relevant, scores)]
    )


def test_the_hard_protocol_equals_sorting_everything():
    results = evaluate_retrieval(NAMES, IDS, models={}, cutoff=2).results.filter(protocol="hard")
    lower = [text.lower() for text in NAMES]
    for metric, found, crtn in results["method", "map", "crtn"].iter_rows():
        precisions, hits = [], 0
        for place in {place for place in IDS if IDS.count(place) > 1}:
            query = IDS.index(place)
            scores = tm.similarity(lower[query], lower, metric)
            order = sorted((-scores[at], IDS[at] == place) for at in range(len(IDS)) if at != query)
            ranks = np.flatnonzero([relevant for _, relevant in order]) + 1
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
            hits += ranks[0] <= 2
        assert (found, crtn) == (pytest.approx(np.mean(precisions)), hits)


def test_ties_go_against_the_relevant_name():
    names = [*"abcdefgh", *"абвгдежз"]
    results = evaluate_retrieval(names, [*range(8)] * 2, models={}).results
    assert results["map"].to_list() == pytest.approx([1 / 6] * 6 + [1 / 15] * 6)
    assert results["crtn"].sum() == 0


def test_irrelevant_names_are_other_places_with_other_initials():
    collection = Collection(NAMES, IDS)
    drawn = collection.irrelevant(np.random.default_rng(0))
    assert np.isin(drawn, collection.places).all()
    initials = collection.initials[np.column_stack([collection.queries, drawn])]
    assert all(len(set(row)) == 6 for row in initials)


def test_few_initials_give_few_irrelevant_names():
    study = evaluate_retrieval(["Ay", "Aye", "Ash", "'Bo", None], [1, 1, 2, 3, 3], models={})
    assert study.statistics["irrelevant_names_a_query"] == 1
    assert "gets only 1" in " ".join(str(study).split())


@pytest.mark.parametrize("peak", [0, 0.22, 0.63, 1])
def test_the_grid_search_closes_in(peak):
    grid = grid_search("t", lambda t: -abs(t - peak))
    assert grid.height == 15 and grid["value"].is_between(0, 1).all()
    assert grid.filter("best", run=3)["value"].item() == pytest.approx(peak, abs=0.011)


def test_a_gazetteer_without_alternate_names_is_refused():
    with pytest.raises(ValueError, match="one with an alternate name"):
        evaluate_retrieval(["Oslo", "Oslo", "Bergen"], [1, 1, 2])


def test_the_command(tmp_path, capsys):
    pl.DataFrame({"code": IDS, "town": NAMES}).write_csv(tmp_path / "towns.csv")
    command = ["evaluate", "retrieval", str(tmp_path / "towns.csv"), "--queries", "10"]
    command += ["--name-column", "town", "--id-column", "code"]
    assert main([*command, "--json", "--report", str(tmp_path)]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found == evaluate_retrieval(NAMES, IDS, queries=10).to_dict()
    assert [row["method"] for row in found["results"]] == [*METRICS, "bundled"] * 2
    assert [row["queries"] for row in found["results"][6:8]] == [30, 10]
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 3
    assert main(command) == 0
    assert "Grid search for DAS" in capsys.readouterr().out
