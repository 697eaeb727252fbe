import re
from pathlib import Path

import polars as pl
import pytest

import topomatch as tm
from topomatch import files

STEMS = [
    a + b + c for a in ("Ber", "Kal", "Mon", "Tor") for b in "aeiou" for c in ("n", "sk", "ville")
]


@pytest.fixture
def gazetteer(command):
    rows = [
        (f"{number:03}", name, "NA")
        for number, stem in enumerate(STEMS)
        for name in (stem, f'"Old {stem}', f"{stem}a")
    ]
    files.write_table(pl.DataFrame(rows, ["Code", "Town", "country"], orient="row"), "places.csv")
    return ["places.csv", "--name-column", "town", "--id-column", "code"]


def test_pairs_are_seeded_and_in_the_papers_layout(command, gazetteer):
    drawn = command("pairs", *gazetteer, "-n", 100).out
    rows = [line.split("\t") for line in drawn.splitlines()]
    assert [len(row) for row in rows] == [9] * 100
    assert sum(row[2] == "TRUE" for row in rows) == 50
    assert all((row[2] == "TRUE") == (row[3] == row[4]) and len(row[3]) == 3 for row in rows)
    assert '""' not in drawn
    assert command("pairs", *gazetteer, "-n", 100).out == drawn
    assert command("pairs", *gazetteer, "-n", 100, "--seed", 1).out != drawn


@pytest.mark.parametrize("pairs", ["pairs.tsv", "pairs.csv", "pairs.parquet"])
def test_pairs_then_train_then_score(command, gazetteer, pairs):
    command("pairs", *gazetteer, "-n", 200, "-o", pairs)
    outcome = command("train", pairs, "--features", "paper", "--learner", "svm", "-o", "model")
    assert (outcome.status, outcome.err) == (0, "")
    assert "200 pairs, of which 100 match\nOn 40 held-out pairs" in outcome.out
    assert float(re.search(r"this model +accuracy ([\d.]+)%", outcome.out)[1]) > 70

    command("score", pairs, "--model", "model", "-o", "scored.parquet")
    scored, given = pl.read_parquet("scored.parquet"), files.read_labelled_pairs(pairs)
    expected = tm.train(given.a, given.b, given.labels, "svm", "paper").score(given.a, given.b)
    assert scored["score"].to_list() == expected.tolist()


def write_labels(labels, copies=1):
    rows = [f"{stem},{stem}a,{label}\n" for stem, label in zip(STEMS, labels, strict=False)]
    Path("in.csv").write_text("a,b,same\n" + "".join(rows) * copies)
    return ["train", "in.csv", "-c", "a", "b", "--label", "same", "-o", "model"]


def test_copies_of_a_pair_do_not_flatter_the_held_out_accuracy(command):
    # These labels have nothing to do with the names, so only memory could get them all right.
    arguments = write_labels([number * 7 % 11 % 2 for number in range(60)], copies=10)
    out = command(*arguments, "--learner", "extra_trees").out
    assert float(re.search(r"this model +accuracy ([\d.]+)%", out)[1]) < 90


def test_too_few_to_hold_out(command):
    assert "accuracy is unknown" in command(*write_labels([0, 1] * 10)).out
    assert 0 <= tm.Model.load("model").score("Oslo", "Moss") <= 1


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1] * 30, "one class only"),
        ([0, 1] * 3, "too few pairs"),
        ([0, 1] * 15 + ["maybe"], "data row 31, column 'same': 'maybe' is not a label"),
        ([0, 1] * 15 + [-1], "'-1' is not a label"),
        ([""] * 30, "no row has two names and a label"),
    ],
)
def test_labels_that_cannot_be_trained_on(command, labels, message):
    outcome = command(*write_labels(labels))
    assert outcome.status == 1
    assert message in outcome.err
    assert not Path("model").exists()
