"""A model knows its language, its parser and its unit, and one server reads several languages."""

import shutil

import pandas as pd
import pytest

import arduo
from tests.helpers import ROOT, assert_same, fetch

ANIMALS = "chat chien cheval lapin renard loup mouton canard cochon singe lion tigre".split()
TWO = "Le chat dort. Il rêve."
FRENCH = pd.DataFrame({"text": [*(f"Le {a} mange." for a in ANIMALS), TWO], "y": range(13)})
ITALIAN = "Lo zio ride dello zaino."


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A store with a French model, and an Italian one whose parser's folder is gone."""
    folder = tmp_path_factory.mktemp("languages")
    parser = shutil.copytree(ROOT / "tests/services/syntax/format-1", folder / "parser")
    rows = pd.DataFrame({"text": [f"Lo {a} ride dello zaino." for a in ANIMALS], "y": range(12)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARDUO_HOME", str(folder / "home"))
        french = arduo.Client(parser="none", lang="fr")
        french.train(FRENCH, "y", "m-fr", features="surface", regressor="ridge")
        french.train(FRENCH[:12], "y", "single", features="surface", regressor="ridge")
        arduo.Client(parser=parser).train(rows, "y", "m-it", features="profile", regressor="ridge")
        shutil.rmtree(parser)
        yield folder / "home"


@pytest.fixture(scope="module")
def plain(home):
    return arduo.Client()


def test_the_model_is_the_only_option_needed(plain):
    explicit = arduo.Client(parser="none", lang="fr").score(FRENCH, model="m-fr", no_split=True)
    assert_same(plain.score(FRENCH, model="m-fr"), explicit)
    assert plain.compare("Le renard mange.", "Le chat dort.", "m-fr").attrs["verdict"]
    measured = plain.evaluate(FRENCH, "y", model="m-fr", allow_seen=True)
    assert measured["n"].tolist()[-1] == 13
    adapted = plain.train(FRENCH, "y", "adapted", base="m-fr", features="length")
    assert (adapted["settings"]["language"], adapted["settings"]["parser_name"]) == ("fr", "none")
    italian = plain.score(ITALIAN, model="m-it")
    assert italian["error"].isna().all() and "another parser" not in str(italian.attrs["notes"])


def test_rows_stay_whole_only_for_a_model_that_was_trained_so(plain):
    assert len(plain.score([TWO], model="m-fr")) == 1
    assert len(plain.score([TWO], model="m-fr", split=True)) == 2
    assert len(plain.score(TWO, model="m-fr")) == 2  # a lone text is a document
    assert len(plain.score([TWO], model="single")) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "m-fr", "lang": "de"}, "scores 'fr' only"),
        ({"model": ["m-fr", "perceived"]}, "scores 'en' only"),
        ({"model": ["m-fr", "complexity"]}, "scores 'fr' only"),
        ({"lang": "fr"}, "no model for 'fr'"),
    ],
)
def test_languages_that_disagree_are_refused(plain, options, cause):
    with pytest.raises(arduo.ArduoError, match=cause):
        plain.score(TWO, **options)


def test_one_server_reads_several_languages(plain):
    with (
        arduo.serve(port=0, http_port=0, parsers="de=none") as server,
        arduo.connect(server.address) as remote,
    ):
        for model, text in (("m-fr", TWO), ("m-it", ITALIAN), ("perceived", "Owls hunt.")):
            expected = plain.score([text], model=model)
            assert_same(remote.score([text], model=model), expected)
            body = {"inputs": [{"text": text}], "models": [model]}
            (row,) = fetch(server.http_address, "/v1/score", body).json["sentences"]
            score = row["scores"][0]
            assert score["value"] == pytest.approx(expected[score["label"]].item(), abs=1e-5)
        assert remote.profile("Der Hund schläft.", lang="de")["read_zipf_mean"][0] > 4
        with pytest.raises(arduo.ArduoError, match="reads 'en', 'de', not 'es'"):
            remote.parse("El perro duerme.", lang="es")
