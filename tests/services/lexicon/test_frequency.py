"""Frequencies are wordfreq's own, in every language and under each of its codes."""

import sys

import pytest
import wordfreq

import arduo
from arduo_api.hyphenation import is_broken_word
from arduo_api.languages import language_code
from arduo_services.lexicon import frequency


@pytest.mark.parametrize(
    ("tag", "word", "listed"),
    [
        ("zh-TW", "學習", "zh"),
        ("ko", "학교에서", "ko"),
        ("fa", "می\u200cخواهم", "fa"),
        ("no", "hus", "nb"),
        ("hr", "kuća", "sh"),
        ("sr", "кућа", "sh"),
        ("tl", "bahay", "fil"),
        ("cat", "nº", "ca"),
    ],
)
def test_a_profile_has_wordfreqs_numbers(tag, word, listed, caplog, capfd):
    if listed in ("zh", "ko"):
        pytest.importorskip("jieba")
    row = arduo.profile(f"{word} {word}", parser="none", lang=tag).iloc[0]
    assert row["read_zipf_mean"] == pytest.approx(wordfreq.zipf_frequency(word, listed), abs=1e-5)
    assert row["read_zipf_mean"] > 0
    assert not caplog.records and not capfd.readouterr().err


def test_a_missing_tokeniser_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "wordfreq.mecab", None)
    frequency._load_tokeniser.cache_clear()
    with pytest.raises(arduo.ArduoError, match=r"pip install '\.\[cjk\]'"):
        frequency.zipf("食べました", "ja")


def test_no_language_borrows_anothers_list(caplog):
    assert not frequency.has_frequencies("si") and frequency.zipf("the", "cy") == 0
    assert is_broken_word("well", "known", "si")
    assert not caplog.records


def test_codes_of_one_language_are_equal():
    for tags in (("en", "EN", "en_GB", "eng"), ("zh-TW", "zh-hant", "cmn"), ("no", "nb", "nob")):
        assert len(set(map(language_code, tags))) == 1
    with pytest.raises(arduo.ArduoError, match="'French' is no language code"):
        arduo.Client(lang="French")
