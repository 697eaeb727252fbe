import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from made_up_pairs import labelled_pairs
from model_mutations import is_refused, mutate

import topomatch as tm
from topomatch import storage
from topomatch.model import DEFAULT_PATH

# Saved in format version 1, with their scores. Never rebuild them.
FIXTURES = Path(__file__).parent / "fixtures"
SAVED = json.loads((FIXTURES / "model_scores.json").read_text("utf-8"))
A, B, _ = labelled_pairs(1200)


@pytest.fixture(params=[*SAVED["scores"], DEFAULT_PATH], ids=lambda path: Path(path).stem)
def path(request):
    return FIXTURES / request.param


@pytest.fixture
def model(path):
    return tm.Model.load(path)


@pytest.mark.parametrize("name", SAVED["scores"])
def test_a_saved_model_scores_as_it_did(name):
    scores = tm.Model.load(FIXTURES / name).score(SAVED["a"], SAVED["b"])
    np.testing.assert_allclose(scores, SAVED["scores"][name], rtol=1e-12)


def test_every_route_gives_the_same_bits(model, tmp_path):
    scores = model.score(A, B, threads=1)
    model.save(tmp_path / "copy.tmm")
    for other in (
        model.score(A, B, threads=3),
        model.score(B, A),
        model.score(A[::-1], B[::-1])[::-1],
        [model.score(a, b) for a, b in zip(A, B, strict=True)],
        model.score_features(model.feature_matrix(A, B)),
        model.score_features(np.asfortranarray(model.feature_matrix(A, B), np.float64)),
        tm.Model.load(tmp_path / "copy.tmm").score(A, B),
        pickle.loads(pickle.dumps(model)).score(A, B),
    ):
        np.testing.assert_array_equal(other, scores)


def test_missing_names_and_shapes(model):
    names = [None, "", "?", "Oslo"]
    assert np.isnan(model.score(names, names)).tolist() == [True, True, True, False]
    assert type(model.score("Oslo", "Olso")) is float
    assert np.isnan(model.score(None, "Oslo"))
    assert model.score("Oslo", names).shape == (4,)
    assert model.score(["Oslo"], ["Olso"]).shape == (1,)
    assert model.score([], []).shape == (0,)
    with pytest.raises(ValueError, match=str(model.ensemble.width)):
        model.score_features(np.zeros((2, 300)))


def set_first(value):
    return lambda array: np.concatenate([np.array([value], array.dtype), array[1:]])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("sizes", lambda sizes: np.roll(sizes, 1) + np.int32(0), "child index is out of range"),
        ("sizes", set_first(-1), "child index is out of range"),
        ("sizes", set_first(2**31 - 1), "nodes, and the limit is"),
        ("features", set_first(255), "child index is out of range"),
        ("features", lambda features: features[::-1], "child index is out of range"),
        ("features", set_first(200), "feature index is out of range"),
        ("thresholds", set_first(np.nan), "not a number"),
        ("thresholds", lambda thresholds: thresholds[1:], "do not fit"),
        ("leaves", set_first(2**24), "leaf value is out of range"),
        ("leaves", set_first(2**24 - 1), "no probability"),
    ],
)
def test_unsound_trees_are_refused_despite_right_checksums(tmp_path, name, change, message):
    contents = storage.read(FIXTURES / "random_forest.tmm", "model", max_bytes=1 << 20)
    contents.arrays[f"ensemble/{name}"] = change(contents.arrays[f"ensemble/{name}"])
    storage.write(tmp_path / "bad.tmm", "model", contents.meta, contents.arrays)
    with pytest.raises(ValueError, match=f"bad.tmm is damaged: .*{message}"):
        tm.Model.load(tmp_path / "bad.tmm")


def test_cut_newer_and_foreign_files_are_refused(path, tmp_path):
    whole = path.read_bytes()
    for data, message in [
        (whole[:-70], "cut short"),
        (whole[:16] + b"\x02" + whole[17:], "format version 2"),
        (pickle.dumps({}), "not a topomatch model"),
    ]:
        (tmp_path / "bad.tmm").write_bytes(data)
        with pytest.raises(ValueError, match=message):
            tm.Model.load(tmp_path / "bad.tmm")


def test_the_size_limit_holds_both_ways(monkeypatch, tmp_path):
    model = tm.Model.load(FIXTURES / "xgboost.tmm")
    monkeypatch.setattr("topomatch.model.MAX_BYTES", 100)
    with pytest.raises(ValueError, match="limit"):
        model.save(tmp_path / "large.tmm")
    with pytest.raises(ValueError, match="limit"):
        tm.Model.load(FIXTURES / "xgboost.tmm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", SAVED["scores"])
def test_damaged_files_are_refused_or_harmless(name, tmp_path):
    random, refused = np.random.default_rng(0), 0
    for _ in range(120):
        mutate(random, FIXTURES / name, tmp_path / "damaged.tmm")
        refused += is_refused(tmp_path / "damaged.tmm")
    assert 30 < refused < 120


def test_scoring_imports_no_trainer():
    code = "import sys, topomatch; topomatch.score('Omsk', 'Омск'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "xgboost", "polars", "scipy"} & set(modules)
