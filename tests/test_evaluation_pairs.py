import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from made_up_pairs import labelled_pairs
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

import topomatch as tm
from topomatch import files
from topomatch.cli import main
from topomatch.evaluation import dataset, evaluate_pairs, sweep, thresholds
from topomatch.evaluation.methods import Bench, recipes
from topomatch.evaluation.quality import Outcomes

A, B, LABELS = labelled_pairs(300)
QUICK = {"learners": [], "models": {}, "threads": 1}
# The paper's thresholds, and the accuracy that an independent implementation gets there.
SAMPLE_METRICS = [
    ("damerau_levenshtein", 0.55, 64.90),
    ("jaro", 0.75, 64.22),
    ("jaro_winkler", 0.70, 63.70),
    ("jaro_winkler_reversed", 0.75, 64.76),
    ("sorted_jaro_winkler", 0.70, 62.58),
    ("permuted_jaro_winkler", 0.70, 63.12),
    ("cosine_ngrams", 0.40, 61.40),
    ("jaccard_ngrams", 0.25, 61.44),
    ("dice_bigrams", 0.50, 62.20),
    ("jaccard_skipgrams", 0.45, 59.98),
    ("jaccard_skipgrams", 0.30, 63.52),
    ("monge_elkan", 0.70, 59.18),
    ("soft_jaccard", 0.60, 59.66),
    ("davis_de_salles", 0.65, 63.14),
]
SAMPLE_LEARNERS = {"svm": 71.6, "random_forest": 74.0, "extra_trees": 73.7, "xgboost": 73.0}


@pytest.fixture(scope="module")
def sample(shared):
    pairs = files.read_labelled_pairs(shared / "data/santos-sample-5k.tsv")
    return pairs.a, pairs.b, pairs.labels


def test_the_metrics_reproduce_the_paper(sample):
    curves = sweep(*sample, tm.PAPER_METRICS)
    for metric, threshold, accuracy in SAMPLE_METRICS:
        found = curves.filter(method=metric, threshold=threshold)["accuracy"].item()
        assert 100 * found == pytest.approx(accuracy, abs=0.1), metric


@pytest.mark.parametrize("learner", SAMPLE_LEARNERS)
def test_the_learners_reproduce_the_paper(sample, learner):
    bench = Bench(dataset.labelled_frame(*sample), None, 50_000, seed=0, threads=1)
    scores = bench.cross_validate(next(recipes([learner], paper_sizes=False))).scores
    accuracy = 100 * ((scores >= 0.5) == sample[2]).mean()
    assert accuracy == pytest.approx(SAMPLE_LEARNERS[learner], abs=1.5)


def measures(labels, decided):
    rest = precision_recall_fscore_support(labels, decided, average="binary", zero_division=0)
    return pytest.approx((accuracy_score(labels, decided), *rest[:3]))


def test_the_sweep_equals_plain_comparisons(monkeypatch):
    monkeypatch.setattr(thresholds, "ROWS_AT_A_TIME", 128)
    monkeypatch.setattr(thresholds, "CACHED_ROWS", 50)
    curves = sweep([None, *A], ["x", *B], [True, *LABELS], ["levenshtein", "das"])
    assert curves["threshold"].to_list() == [round(0.05 * step, 2) for step in range(21)] * 2
    for metric, threshold, *found in curves.iter_rows():
        assert tuple(found) == measures(LABELS, tm.similarity(A, B, metric) >= threshold)


def test_a_score_one_bit_below_a_threshold_misses_it():
    on = thresholds.THRESHOLDS[1:]
    assert thresholds.levels(on).tolist() == list(range(1, 21))
    assert thresholds.levels(np.nextafter(on, 0)).tolist() == list(range(20))


def test_groups_and_statistics():
    a = ["Köln", "Omsk", "Омск", "東京", "New  York", "?"]
    b = ["koln", "Омск", "Томск", "Tokyo", "Newark", "x"]
    countries = ["DE", "RU", "ru", None, "US", "US"]
    study = evaluate_pairs(a, b, [1, 1, 0, 1, 0, 0], countries=countries, metrics=["jaro"], **QUICK)
    sizes = {(by, group): n for by, group, n in study.breakdown["by", "group", "pairs"].rows()}
    assert sizes == {
        ("edit similarity", "0.0-0.2"): 2,
        ("edit similarity", "0.4-0.6"): 2,
        ("edit similarity", "0.6-0.8"): 1,
        ("script of either name", "LATIN"): 4,
        ("script of either name", "CYRILLIC"): 2,
        ("script of either name", "CJK"): 1,
        ("script of both names", "LATIN"): 2,
        ("script of both names", "two scripts"): 2,
        ("script of both names", "CYRILLIC"): 1,
        ("country", "RU"): 2,
        ("country", "DE"): 1,
        ("country", "US"): 1,
    }
    assert list(study.statistics.values()) == [5, 3, 4, 1, 1, 2, 0, 2, 2, 1.4, 4.7, 1.1, 9]
    lengths = study.distributions.filter(measure="characters", value=4)
    assert lengths["matches", "non_matches"].row(0) == (4, 1)


def test_results_on_other_pairs_use_only_the_first():
    other = labelled_pairs(200, seed=1)
    other = (*other[:2], ~other[2])
    model = tm.train(A, B, LABELS, "svm", "paper", threads=1)
    study = evaluate_pairs(
        A, B, LABELS, test=other, metrics=["das"], learners=["svm"], models={"mine": model}
    )
    assert study.results["method"].to_list() == ["das", "svm", "svm_no_permuted", "mine"]
    rows = {method: tuple(rest) for method, *rest in study.test_results.iter_rows()}
    threshold = study.results["threshold"][0]
    assert rows["das"][0] == threshold
    assert rows["das"][1:] == measures(other[2], tm.similarity(*other[:2], "das") >= threshold)
    assert rows["svm"][1:] == rows["mine"][1:] == measures(other[2], model.score(*other[:2]) >= 0.5)


def test_copies_of_a_pair_do_not_leak_across_folds():
    noise = np.random.default_rng(0).random(300) < 0.5
    pairs = dataset.labelled_frame(A + B + A, B + A + B, np.tile(noise, 3))
    trial = Bench(pairs, None, 1000, 0, 1).cross_validate(next(recipes(["extra_trees"], False)))
    assert ((trial.scores >= 0.5) == np.tile(noise, 3)).mean() < 0.6


@pytest.mark.parametrize("column", [np.array, pd.Series, pl.Series, pa.array])
def test_any_kind_of_column(column):
    study = evaluate_pairs(
        column([*A, None]), column([*B, "x"]), column([*LABELS.tolist(), True]), **QUICK
    )
    assert study.sweep.equals(sweep(A, B, LABELS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, B, [1] * 300), "one class only"),
        ((A[:30], B[:30], LABELS[:30]), "too few pairs: at least 40"),
        ((A, B[1:], LABELS), "300 and 299 names"),
        ((["?"], ["x"], [1]), "no pair with two names"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        evaluate_pairs(*arguments)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_command_and_its_report(tmp_path, capsys):
    markup = "<script>x</script>&lt;$\\frac{$東京"
    table = {
        "old": [markup + name for name in A],
        "new": B,
        "same": LABELS,
        "Country": markup + "\x1b",
    }
    pl.DataFrame(table).write_csv(tmp_path / "<i>.csv")
    command = [
        "evaluate",
        "pairs",
        str(tmp_path / "<i>.csv"),
        "-c",
        "old",
        "new",
        "--label",
        "same",
    ]
    command += ["--threads", "1", "--metrics", "jaro", "das"]

    assert (
        main([*command, "--learners", "xgboost", "--json", "--report", str(tmp_path / "a/b")]) == 0
    )
    results = json.loads(capsys.readouterr().out)["results"]
    learned = ["xgboost", "xgboost_no_permuted", "xgboost_full", "bundled"]
    assert [row["method"] for row in results] == ["jaro", "das", *learned]
    for row in results:
        assert all(
            0 <= row[key] <= 1 for key in ("threshold", "accuracy", "precision", "recall", "f1")
        )
    page = Page(tmp_path / "a/b/report.html")
    assert "img" in page.tags and not page.tags & {"script", "i", "link"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert sum(text.startswith(markup) for text in page.texts) > 5

    assert main([*command, "--learners", "none", "--test", command[2]]) == 0
    printed = capsys.readouterr().out
    assert "Results on the test pairs" in printed and markup in printed and "\x1b" not in printed
    assert main([*command, "--country-column", "land"]) == 1
    assert "no column 'land'" in capsys.readouterr().err


@pytest.mark.parametrize("count", [31, 32, 70])
def test_any_number_of_methods_keep_their_own_decisions(count):
    labels = np.arange(100) % 2 == 0
    decisions = {f"wrong {n} times": labels ^ (np.arange(100) < n) for n in range(count)}
    accuracy = Outcomes(labels, decisions).quality()["accuracy"]
    np.testing.assert_allclose(accuracy, 1 - np.arange(count) / 100)


def test_one_name_serves_as_a_list_and_train_rows_are_checked():
    pairs = ["Oslo", "Bern"], ["Oslo", "Rome"], [True, False]
    study = evaluate_pairs(*pairs, metrics="jaro", learners=[], models={})
    assert study.results["method"].to_list() == ["jaro"]
    with pytest.raises(ValueError, match="needs 20 rows to train on, not -5"):
        evaluate_pairs(*pairs, train_rows=-5)
