"""Jobs on one Ray, which the module shares."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

import arduo
from tests.clients.batch.checks import assert_results, parts
from tests.clients.readers.test_words import ORDERED, READERS
from tests.helpers import TEXTS, assert_same, conllu, judged


@pytest.fixture(scope="module", autouse=True)
def ray(private_home):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # a worker's are Ray's to set
            patch.delenv(name, raising=False)
        with arduo.batch.private_ray(cpus=3):
            yield


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_a_job_gives_what_score_does(client, corpus, tmp_path, level):
    seen = []
    options = {"level": level, "keep": "stars"}
    summary = arduo.batch(
        corpus, tmp_path, shard_rows=50, workers=1, progress=seen.append, **options
    )
    wanted = client.score(corpus, **options)
    assert_results(tmp_path, wanted)
    assert (
        len({str(parquet.read_schema(p).remove_metadata()) for p in tmp_path.glob("part-*")}) == 1
    )
    assert summary == json.loads((tmp_path / "_summary.json").read_text())
    assert (summary["input_rows"], summary["rows"], summary["shards"]) == (240, len(wanted), 5)
    assert summary["failures"] == {"EMPTY_TEXT": 1, "NO_WORDS": 1}
    assert summary["fingerprints"]["complexity"] == client.show_model("complexity")["fingerprint"]
    assert (seen[-1].done, seen[-1].seconds_left) == (240, 0)


def test_a_folder_of_mixed_files_has_one_schema(client, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.md").write_text("# Birds\n\nBirds sing.")
    (folder / "b.conllu").write_text(conllu("Wow ODD 0 root", "geese NOUN 1 odd:rel"))
    pd.DataFrame({"text": ["Wow, 3 geese & 2 swans!", None]}).to_parquet(folder / "c.parquet")
    (folder / "d.csv").write_bytes(b"text\n\xff")
    (folder / "e.png").touch()
    wanted = client.profile(folder, "sentence")
    for _ in range(2):  # the second time, its own results are in the folder
        summary = arduo.batch(
            folder, folder / "out", job="profile", level="sentence", shard_rows=1, workers=1
        )
    assert_results(folder / "out", wanted)
    assert "e.png" in summary["notes"][0]
    assert summary["shards_run"] == 0


def test_a_glob_behind_a_uri_through_a_server(client, addresses, tmp_path):
    for name in ("a/1.txt", "a/b/2.txt", "a/b/3.tsv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(TEXTS[:3]))
    options = {
        "job": "embed",
        "layers": "0,3",
        "format": "lines",
        "embedding": addresses["embedding"],
    }
    arduo.batch(f"{tmp_path.as_uri()}/a/**/*.txt", tmp_path / "out", workers=1, **options)
    found = pd.read_parquet(tmp_path / "out")
    assert found["source"].str[-5:].tolist() == ["1.txt"] * 3 + ["2.txt"] * 3
    wanted = np.stack(client.embed(TEXTS[:3] * 2, layers="0,3")["vector"])
    np.testing.assert_allclose([np.stack(vector) for vector in found["vector"]], wanted, atol=1e-5)


def test_another_input_model_or_option_is_refused_by_name(own, tmp_path):
    rows, out = judged(30), tmp_path / "out"
    rows.to_csv(path := tmp_path / "a.csv")
    own.train(rows, "effort", "mine", features=["length", "sentence"])
    options = {"model": "mine", "level": "sentence", "workers": 1}
    own.batch(path, out, **options)
    assert_results(out, own.score(path, model="mine"))

    def refused(cause, inputs=path, folder=out, **changed):
        with pytest.raises(arduo.ArduoError, match=cause):
            own.batch(inputs, folder, **options | changed)

    refused("--level was sentence, and is document", level="document")
    refused("--shard-rows was not given, and is 7", shard_rows=7)
    refused(r"the model was mine \(\w+\), and is cefr", model="cefr")
    refused("holds other files", folder=tmp_path)
    refused("is for --job embed", layers="all")
    own.train(rows, "effort", "mine", features="length", replace=True)
    refused(r"the model was mine \(\w+\), and is mine")
    path.write_text(path.read_text().replace("saw", "sew", 1))
    refused("a.csv has changed")


def test_a_job_of_format_1_opens_and_resumes_with_its_own_columns(tmp_path, monkeypatch):
    """Release 0.2.0 wrote it. Its kept column has a name that results have taken since."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old"))
    options = {"job": "profile", "features": "profiling-ud", "level": "sentence", "keep": "line"}
    stored = pd.read_parquet("job")
    assert arduo.batch(["a.txt", "b.csv"], "job", parser="none", **options)["shards_run"] == 0
    Path("job/part-000001.parquet").unlink()
    assert arduo.batch(["a.txt", "b.csv"], "job", parser="none", **options)["shards_run"] == 1
    resumed = pd.read_parquet("job")
    assert list(resumed) == list(stored)
    still_given = [*stored.loc[:, :"tokens_per_sent"], "error", "line"]
    assert_same(resumed[still_given], stored[still_given])
    # With no parser, 0.2.0 measured placeholder trees. Its parts keep those values.
    assert resumed["avg_max_depth"].iloc[0] == stored["avg_max_depth"].iloc[0]
    assert pd.isna(resumed["avg_max_depth"].iloc[-1])
    assert stored["line"].iloc[-1] == "first"


def test_readers_scattered_words_in_a_job(client, tmp_path):
    READERS.sample(frac=1, random_state=0).to_csv(path := tmp_path / "a.csv", index=False)
    options = {**ORDERED, "keep": "rt"}
    arduo.batch(path, tmp_path / "out", shard_rows=14, workers=1, **options)
    assert_results(tmp_path / "out", client.score(path, **options))
    with pytest.raises(arduo.ArduoError, match="'rt', which differs"):
        arduo.batch(path, tmp_path / "other", level="sentence", **options)


def test_a_full_disk_loses_nothing(client, corpus, tmp_path):
    def fill(progress):
        if progress.done == 120:
            (tmp_path / ".draft").unlink(missing_ok=True)
            (tmp_path / ".draft").symlink_to("/dev/full")

    with pytest.raises(
        arduo.ArduoError, match="No space left on device; the same command will resume"
    ):
        arduo.batch(corpus, tmp_path, shard_rows=40, workers=1, progress=fill)
    before = parts(tmp_path)
    assert len(before) == 3
    assert len(pd.read_parquet(tmp_path)) == 120
    (tmp_path / "part-000001.parquet").write_bytes(b"damaged")
    del before["part-000001.parquet"]
    assert arduo.batch(corpus, tmp_path, workers=2)["shards_run"] == 4
    assert before.items() <= parts(tmp_path).items()
    assert_results(tmp_path, client.score(corpus, "document"))


def test_the_scorer_is_a_stage_of_ray_data(own):
    import ray.data

    rows = judged(30).assign(error="theirs")
    own.train(rows, "effort", "mine", features="length")
    stage = arduo.batch.scorer(model=["mine", "cefr"])
    pool = ray.data.ActorPoolStrategy(size=1)
    found = ray.data.from_pandas(rows).map_batches(stage, batch_size=8, compute=pool).to_pandas()
    found = rows[["text"]].merge(found)
    wanted = own.score(rows, "document", ["mine", "cefr"])[["effort", "cefr"]]
    assert_same(found[["effort", "cefr"]].astype(float), wanted)
    assert found["input_effort"].tolist() == rows["effort"].tolist()


def test_a_workers_threads_follow_its_share():
    import ray

    from arduo.batch.worker import Worker

    class Counting(Worker):
        def threads(self):
            from threadpoolctl import threadpool_info

            from arduo_services.inference.batching import cores

            return cores(), max(pool["num_threads"] for pool in threadpool_info())

    actor = ray.remote(num_cpus=1)(Counting).remote(None, None, 1, 0)
    assert ray.get(actor.threads.remote()) == (1, 1)
