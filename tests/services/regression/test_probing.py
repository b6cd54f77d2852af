import pytest
from scipy import stats

import arduo
from tests.helpers import assert_same, judged, run, table


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treebank")
    judged(200).to_csv(folder / "a.csv")
    assert run("parse", folder / "a.csv", "-o", folder / "a.conllu").returncode == 0
    return folder / "a.conllu"


def test_correlations_are_spearmans_on_the_profile(client, addresses):
    rows = judged(80)
    found = client.correlate(rows, "effort", bins=[12, 90], correction="fdr")
    whole = found[found["bin"].isna()].set_index("feature")
    profile = client.profile(rows, no_split=True)
    for name in ("n_tokens", "char_per_tok"):
        wanted = stats.spearmanr(profile[name].astype("float32"), rows["effort"])
        assert whole.loc[name, ["rho", "p"]].tolist() == pytest.approx(list(wanted))
    assert whole["rho"].abs().is_monotonic_decreasing
    assert (whole["p"] <= whole["p_adjusted"]).all()
    within = found[found["bin"] == 12]
    assert within["n"].max() == profile["n_tokens"].between(11, 13).sum()
    assert found["error"].iloc[-1].startswith("BAD_LABELS: the bin has 0")
    with arduo.connect(addresses["regression"]) as remote:
        assert_same(remote.correlate(rows, "effort", bins=[12, 90], correction="fdr"), found)


def test_a_control_takes_away_what_it_explains(client):
    rows = judged(60)
    options = {"features": "surface", "bins": []}
    plain = client.correlate(rows, "effort", **options).set_index("feature")
    partial = client.correlate(rows, "effort", control=["length", "read_zipf_mean"], **options)
    assert set(partial["df"]) == {60 - 2 - 2}
    assert partial["rho"].abs().max() < plain["rho"].abs().max()
    with pytest.raises(arduo.ArduoError, match=r"similar ones are .*read_zipf_mean"):
        client.correlate(rows, "effort", control="zipf_mean")
    with pytest.raises(arduo.ArduoError, match="do not have the feature 'upos_dist_NOUNS'"):
        client.correlate(rows, "effort", control="upos_dist_NOUNS")


def test_words_are_correlated_with_their_own_features(client):
    found = client.correlate(judged(60), "size", target_column="noun", features="lexical")
    assert found["feature"][0] == "lex_characters"


def test_every_feature_is_probed_on_every_layer_of_each_encoder(client, encoders, treebank):
    found = client.probe(treebank, ["minilm-3", encoders["albert"]], pooling="mean")
    assert found.groupby(["encoder", "layer"]).size().tolist() == [found["feature"].nunique()] * 8
    own = found[(found["encoder"] == "minilm-3") & (found["layer"] == 3)].set_index("feature")
    assert own["r2"]["char_per_tok"] > 0.9 > 0.2 > own["r2_length"]["char_per_tok"]
    assert own["r2_length"]["n_tokens"] > 0.999
    assert abs(found["r2_shuffled"].median()) < 0.06


def test_probing_over_grpc_and_past_a_bad_tree(client, addresses, treebank, tmp_path):
    (path := tmp_path / "b.conllu").write_text(treebank.read_text() + "1\tbroken\n\n")
    finished = run("probe", path, "--layers", "0,-1", "--server", addresses["regression"])
    assert "left out 1 malformed sentence(s)" in finished.stderr
    found, figures = table(finished), ["rmse", "r2"]
    assert_same(found[figures], client.probe(treebank, layers=[0, 3])[figures])
    assert found[found["layer"] == 0]["r2"].max() <= 1e-6  # [CLS] has not seen the sentence yet


def test_surprisal_as_a_control_is_the_words_own(client, language_model):
    options = {"target_column": "noun", "features": "length", "lm": language_model}
    found = client.correlate(judged(20), "size", control="surprisal", **options)
    assert found["df"].tolist() == [20 - 2 - 1]
    with pytest.raises(arduo.ArduoError, match="the nearest feature is surprisal_before"):
        client.correlate(judged(20), "size", control="surprisal_lag1", **options)


def test_too_many_examples_are_refused_with_a_remedy(client, monkeypatch):
    monkeypatch.setattr("arduo.jobs.train.MAX_REQUEST_ITEMS", 19)
    with pytest.raises(arduo.ArduoError, match=r"20 examples.*--position-column"):
        client.correlate(judged(20), "size")
