import math

import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

from arduo_services.lexicon.diversity import MATTR_WINDOW, mattr, mtld
from arduo_services.lexicon.english import looks_foreign
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.senses import sense_counts
from arduo_services.lexicon.syllables import syllables

SYLLABLES = (
    "the:1 make:1 table:2 wanted:2 played:1 boxes:2 idea:3 beautiful:3 rhythm:2 café:2 didn't:2"
)


@pytest.mark.parametrize("case", SYLLABLES.split())
def test_syllables(case):
    word, count = case.split(":")
    assert syllables(word) == int(count)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("The BBC and the NHS use HTML", 14),
        ("Maybe someone saw a hundred giant clients", 12),
        ("ECG SSRI GPs GDPR U.S. NATO", 18),
        ("help@example.org https://example.org/help/contact-us?id=12", 4),
        ("1,250,000 1999 1930s 7", 7),
    ],
)
def test_syllables_of_initialisms_addresses_and_numbers(text, count):
    assert sum(map(syllables, text.split())) == count


def test_capitals_do_not_make_words_into_initialisms():
    words = "the tenant must pay for a strong lamb sign and old films".split()
    assert [syllables(word.upper()) for word in words] == list(map(syllables, words))


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("pneumococcal polysaccharide conjugate vaccine 13 valent adsorbed", False),
        ("Excipients hypromellose crospovidone macrogol polysorbate 80", False),
        ("Juan de la Cruz lives in Los Angeles", False),
        ("Rothbaum R Weisz J and Morelli G", False),
        ("The word 東京 means the eastern capital", False),
        ("Mae'r gath yn eistedd ar y mat", True),
        ("Der Zaunkönig singt", True),
        ("Jeg kan ikke lide det", True),
        ("Watoto wanacheza mpira uwanjani", True),
        ("Кошка спит", True),
    ],
)
def test_looks_foreign(text, foreign):
    assert looks_foreign(text.split()) == foreign


@pytest.mark.parametrize(
    "word", ["the", "Heron", "don’t", "cafe\u0301", "1984", "well-known", "zzqx"]
)
def test_frequencies_are_wordfreqs(word):
    assert zipf(word) == pytest.approx(
        wordfreq.zipf_frequency(word.replace("’", "'"), "en"), abs=0.011
    )


def test_mtld_worked_by_hand():
    assert mtld("aaaa") == 2
    assert mtld("abcda") == pytest.approx(5 / (0.2 / 0.28))
    assert math.isnan(mtld("abcd"))


@given(st.lists(st.integers(0, 40), min_size=MATTR_WINDOW, max_size=120))
def test_mattr_is_the_mean_over_windows(words):
    windows = [words[n : n + MATTR_WINDOW] for n in range(len(words) - MATTR_WINDOW + 1)]
    assert mattr(words) == pytest.approx(sum(len(set(w)) / len(w) for w in windows) / len(windows))


def test_wordnet_counts():
    assert sense_counts("dog")[0] == 8
    assert not any(sense_counts("zzqx"))
