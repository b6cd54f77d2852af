import time

import grpc
import numpy as np
import pytest

import arduo
from arduo.cli.main import main
from arduo_api.v1 import regression_pb2, regression_pb2_grpc
from benchmarks.processes import served
from tests.helpers import assert_same, rated, run, table

QUICK = {"epochs": 6, "learning_rate": 2e-3}


def test_a_tuned_model_learns_several_labels_and_serves_as_it_was_trained(own, encoder):
    seen = []
    options = {"higher_is_easier": "ease", "progress": seen.append, **QUICK}
    manifest = own.finetune(rated(300), ["time", "ease"], "mine", encoder, **options)
    assert [label["higher_is_harder"] for label in manifest["settings"]["labels"]] == [True, False]
    assert [step.done for step in seen] == sorted(step.done for step in seen)
    fresh = rated(60, seed=1)
    scores = own.score(fresh, model="mine", no_split=True)
    for label in ("time", "ease"):
        error = np.sqrt(((scores[label] - fresh[label]) ** 2).mean())
        assert error < 0.4 * fresh[label].std()
        assert error == pytest.approx(manifest["metrics"][label]["rmse"], rel=0.6)
    before, after = (own.embed("The kiln", encoder=name)["vector"][0] for name in (encoder, "mine"))
    assert not np.allclose(before, after, atol=1e-3)


def test_a_word_model_from_the_command_line(own, encoders, tmp_path, capsys):
    rows = rated(200).assign(
        time=lambda t: t["time"].map(lambda v: f"{v / 100:.1f}".replace(".", ","))
    )
    rows.to_csv(path := tmp_path / "rated.csv", sep=";", index=False)
    options = [
        "--label",
        "time",
        "--target-column",
        "item",
        "--name",
        "words",
        "--epochs",
        3,
        "--learning-rate",
        2e-3,
    ]
    command = ["finetune", path, *options, "--encoder", encoders["xlm-roberta"]]
    assert main(list(map(str, command))) == 0
    assert "stored the word model 'words'" in capsys.readouterr().err
    scores = table(run("score", path, "--target-column", "item", "--model", "words"))
    assert scores["time"].corr(rated(200)["time"]) > 0.5
    assert own.score("the kiln and the glaze in March", model="words")["time"].between(8, 16).all()


def test_training_is_seeded_and_stops_early(own, encoders):
    noise = rated(40).assign(time=np.random.default_rng(0).normal(size=40))
    seen = []
    options = {
        "epochs": 40,
        "patience": 1,
        "learning_rate": 5e-3,
        "replace": True,
        "progress": seen.append,
    }
    first, again, other = (
        own.finetune(noise, "time", "a", encoders["bert"], seed=s, **options) for s in (1, 1, 2)
    )
    assert first["fingerprint"] == again["fingerprint"] != other["fingerprint"]
    assert max(step.epoch for step in seen) < 40


def test_names_are_kept_replaced_and_removed(own, encoders, tmp_path):
    def folders():
        return len(list(tmp_path.glob("home/models/*")))

    own.finetune(rated(20), "time", "mine", encoders["bert"], epochs=1)
    before = own.score("Run", model="mine")
    with pytest.raises(arduo.ArduoError, match="already named 'mine'"):
        own.finetune(rated(20), "ease", "mine", encoders["bert"], epochs=1)
    assert_same(arduo.Client().score("Run", model="mine"), before)
    own.finetune(rated(20), "ease", "mine", "mine", epochs=1, replace=True)
    assert "ease" in own.score("Run", model="mine")
    assert folders() == 2
    own.remove_model("mine")
    assert folders() == 0
    assert "mine" not in own.models()["name"].tolist()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda t: t.assign(time=t["time"].where(t.index != 3)),
            "row '3': the label 'time' is missing",
        ),
        (lambda t: t.assign(time="hard"), "row '0': the label 'time' is 'hard', not a number"),
        (lambda t: t.assign(time="1,200"), "thousands or a fraction"),
        (lambda t: t.assign(time=5), "'time' is 5 in every row"),
        (lambda t: t[:4], "at least 10"),
        (lambda t: t.assign(target="absent"), "the target is not in the text .row '0': 'absent'"),
        (lambda t: t.assign(text=t["text"].where(t.index != 5)), "row '5': the text is empty"),
        (
            lambda t: t.assign(text="The kiln and the glaze.", word=t["item"]),
            "--target-column word",
        ),
    ],
)
def test_bad_data_is_refused_by_row_and_cause(client, encoders, change, cause):
    with pytest.raises(arduo.ArduoError, match=cause):
        client.finetune(change(rated(20)), "time", "never", encoders["bert"])


def test_over_grpc_it_streams_and_stops_when_the_caller_leaves(own, encoders):
    with (
        served("embedding", "--encoder", encoders["bert"]) as behind,
        served("regression", "--embedding", behind) as address,
        grpc.insecure_channel(address) as channel,
    ):
        examples = [{"text": row.text, "values": [row.time]} for row in rated(50).itertuples()]
        options = {"encoder": encoders["bert"], "epochs": 100_000, "patience": 100_000}
        request = regression_pb2.FineTuneRequest(
            name="left", labels=["time"], examples=examples, options=options
        )
        stream = regression_pb2_grpc.RegressionServiceStub(channel).FineTune(request)
        assert next(stream).progress.epoch == 1
        stream.cancel()

        remote = arduo.connect(address)
        for _ in range(50):  # only one training runs at a time, so this waits for the first to stop
            try:
                remote.finetune(rated(20), "time", "stayed", encoders["bert"], epochs=1)
                break
            except arduo.ArduoError as error:
                assert error.reason is arduo.Reason.OVERLOADED
                time.sleep(0.2)
        names = remote.models()["name"].tolist()
        assert names.count("stayed") == 2
        assert "left" not in names
        assert_same(remote.score("Run", model="stayed"), own.score("Run", model="stayed"))
