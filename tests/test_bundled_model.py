import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import sense

import topomatch as tm
from topomatch.model import DEFAULT_PATH


@pytest.fixture(scope="module")
def sample(shared):
    path = shared / "data" / "santos-sample-5k.tsv"
    return pl.read_csv(path, separator="\t", quote_char=None, has_header=False).get_columns()[:3]


def test_every_shared_sense_pair_is_right(shared):
    assert sense.judged(shared / "cases" / "sense.tsv").filter(~pl.col("right")).rows() == []


def test_nine_in_ten_fresh_sense_pairs_of_each_kind_are_right():
    shares = sense.share_right(sense.FRESH)
    assert len(shares) == 4
    assert min(shares.values()) >= 0.9


def test_accuracy_on_the_papers_sample(sample):
    a, b, labels = sample
    assert np.mean((tm.score(a, b) >= 0.5) == labels.to_numpy()) >= 0.87


def test_few_unrelated_pairs_match(sample):
    a, b, _ = sample
    assert np.mean([tm.score(a, b.shuffle(seed)) >= 0.5 for seed in range(10)]) <= 0.005


def test_identical_names_share_the_top_score(sample):
    a, b, _ = sample
    top = tm.score("Oslo", "OSLO")
    assert set(tm.score(a, a)) == {top}
    assert 0.99 < np.nanmax(tm.score(a, b)) <= top


def test_nearer_names_score_higher():
    scores = tm.score("Guinea", ["Guinea", "Guinee", "Guinea-Bissau", "Ghana"])
    assert (np.diff(scores) < 0).all()


def test_names_that_only_fold_alike_are_not_identical():
    top = tm.score("Oslo", "Oslo")
    assert tm.score("Block 1 12", "Block 11 2") < 0.5
    assert tm.score("山西", "陕西") < top
    assert tm.score("Ь", "ع") < 0.5 < tm.score("Ь", "ь")


def test_a_name_without_a_letter_or_digit_is_missing():
    assert np.isnan(tm.score([None, "", "?", "?"], [None, "", "-", "?"])).all()


def test_the_file_is_small_and_scoring_imports_no_trainer():
    assert os.path.getsize(DEFAULT_PATH) < 10e6
    code = "import sys, topomatch; topomatch.score('a', 'b'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"anyascii", "polars", "sklearn", "xgboost", "topomatch.recipe"} & set(modules)
