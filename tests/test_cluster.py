"""A real cluster of worker processes on loopback."""

import os
import signal
import socket
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import topomatch as tm
from topomatch import files
from topomatch.cli import main
from topomatch.files import delimited
from topomatch.files.jobs import InProcess, Transfer
from topomatch.files.scoring import Scoring
from topomatch.model import default_model

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
from topomatch import cluster  # noqa: E402

TOWNS = ["Oslo", "Омск", "Omsk", "東京", "St Ives", "Saint Ives", "=1+1", None, "NA"]
PAIRS = pl.DataFrame(
    [(f"{n:04}", TOWNS[n % 9], TOWNS[n // 9 % 9]) for n in range(600)],
    ["id", "name_a", "name_b"],
    orient="row",
)


@pytest.fixture(scope="module")
def client():
    with (
        # How long Dask goes on asking a dead worker for a result.
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 500)
    for format in ("csv", "parquet"):
        Path(format).mkdir()
        for number, part in enumerate(PAIRS.iter_slices(50)):
            getattr(part, f"write_{format}")(f"{format}/part.{number}.{format}")


def contents(name):
    paths = sorted(Path(name).iterdir()) if name.endswith("/") else [Path(name)]
    return [(path.suffix, files.read_table(path).rows()) for path in paths]


@pytest.mark.parametrize(
    ("source", "ending"),
    [("csv", "/"), ("parquet", "/"), ("parquet", ".csv"), ("csv/part.0.csv", ".parquet")],
)
def test_scoring_equals_one_process(client, source, ending):
    arguments = ["score", source, "--metrics", "jaro", "-o"]
    assert main([*arguments, f"one{ending}"]) == 0
    assert main([*arguments, f"many{ending}", "--scheduler", client.scheduler.address]) == 0
    assert contents(f"many{ending}") == contents(f"one{ending}")


@pytest.mark.parametrize("ending", [".csv", ".tsv.gz"])
def test_one_text_file_has_the_same_bytes_and_notes(client, capsys, ending):
    with open("csv/part.3.csv", "a") as part:
        part.write(',,\n7,"Two\nlines",Oslo\n' + "8,Oslo,Moss\n" * 99)
    PAIRS[:40].select(reversed(PAIRS.columns)).write_csv("csv/part.4.csv")
    assert main(["score", "csv", "-o", f"one{ending}"]) == 0
    notes = capsys.readouterr().err
    assert (
        main(["score", "csv", "-o", f"many{ending}", "--scheduler", client.scheduler.address]) == 0
    )
    assert Path(f"many{ending}").read_bytes() == Path(f"one{ending}").read_bytes()
    assert "1 empty row" in notes
    assert set(notes.splitlines()) <= set(capsys.readouterr().err.splitlines())


def test_scoring_from_python(client, caplog):
    assert cluster.score(client, "csv/*.csv", "out/", ["NAME_A", "name_b"]) == 600
    scored = pl.concat(pl.read_csv(f"out/part.{number}.csv") for number in range(12))
    assert scored["score"].equals(
        pl.Series(tm.score(PAIRS["name_a"], PAIRS["name_b"]), nan_to_null=True)
    )
    assert "--no-escape" in caplog.text
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in plugins.values() for name in names if "topomatch" in name]


@pytest.mark.parametrize("ending", ["/", ".parquet"])
def test_matching_equals_one_process(client, ending):
    Path("places.csv").write_text("id,name\n01,Oslo\n02,Omsk\n03,Saint Ives\n")
    model = Path(__file__).parent / "fixtures" / "xgboost.tmm"
    arguments = ["match", "parquet", "-c", "name_a", "-g", "places.csv", "-k", "2"]
    arguments += ["--model", str(model), "-o"]
    assert main([*arguments, f"one{ending}"]) == 0
    assert main([*arguments, f"many{ending}", "--scheduler", client.scheduler.address]) == 0
    places, model = tm.Gazetteer.read("places.csv"), tm.Model.load(model)
    cluster.match(client, "parquet", f"python{ending}", "name_a", places, k=2, model=model)
    assert contents(f"many{ending}") == contents(f"python{ending}") == contents(f"one{ending}")


@pytest.mark.parametrize("output", ["out/", "out.csv"])
def test_a_workers_error_reaches_the_user_and_nothing_is_written(client, output):
    Path("csv/part.5.csv").write_text(
        "id,name_a,name_b\n" + "1,a,b\n\n" * 99 + "1,a,b\n" * 200 + f"1,a,{'x' * 2000}\n"
    )
    with pytest.raises(ValueError, match=r"part.5.csv: data row 300, column 'name_b'"):
        cluster.score(client, "csv", output)
    assert sorted(os.listdir()) == ["csv", "parquet"]


def test_a_scheduler_that_does_not_answer(monkeypatch, capsys):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert main(["score", "csv", "--scheduler", address]) == 1
    assert capsys.readouterr().err == f"topomatch: error: no Dask scheduler answers at {address}\n"


def test_each_worker_loads_the_model_once_and_keeps_to_its_threads(client):
    other = tm.Model.load(Path(__file__).parent / "fixtures" / "svm.tmm")

    def task(model, threads):
        for each in (model, other):
            each.__dict__.setdefault("copy", os.urandom(8))
        return os.getpid(), model.copy, other.copy, threads, pl.thread_pool_size()

    with cluster.workers(client, default_model()) as runner:
        seen = set(runner.results([task] * 20))
    assert len(seen) == len({pid for pid, *_ in seen})
    assert {(threads, pool) for *_, threads, pool in seen} == {(1, 1)}


@pytest.mark.parametrize("ending", ["/", ".csv"])
def test_a_worker_killed_partway(client, tmp_path, ending):
    marker = tmp_path / "killed"

    def work_or_die(work, batch, *rest):
        if "0310" in batch["id"] and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return work(batch, *rest)

    @dataclass(frozen=True)
    class Fatal(Scoring):
        def bind(self, table):
            return partial(work_or_die, Scoring().bind(table))

    Transfer("csv", f"one{ending}").run(Scoring(), InProcess(default_model()))
    with cluster.workers(client, default_model()) as runner:
        Transfer("csv", f"many{ending}").run(Fatal(), runner)
    assert marker.exists()
    assert contents(f"many{ending}") == contents(f"one{ending}")
