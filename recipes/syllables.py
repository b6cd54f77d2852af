"""Derives the table of words whose syllables the rule miscounts, from the CMU dictionary."""

import gzip
import json
import lzma
import re
from collections import defaultdict

from arduo_services.lexicon.syllables import (
    ALWAYS_LISTED,
    TABLE,
    is_unpronounceable,
    syllables_by_rule,
)
from recipes.data import data

_ABBREVIATIONS = {"dr": 2, "st": 1, "mg": 2, "kg": 2, "km": 2, "ml": 2}
"""The dictionary reads the first as "drive", and lacks or expands the others."""


def dictionary_counts() -> dict[str, list[int]]:
    """For each of a word's pronunciations, the usual one first. A digit marks each vowel."""
    found = defaultdict(list)
    with lzma.open(data("norms", "cmudict.dict.xz"), "rt") as lines:
        for line in lines:
            entry, _, sounds = line.partition("#")[0].partition(" ")
            word = entry.partition("(")[0]
            if re.fullmatch(r"[a-z]+(?:'[a-z]+)*", word):
                found[word].append(max(1, sum(map(str.isdigit, sounds))))
    return dict(found)


def main() -> None:
    dictionary = dictionary_counts()
    listed, right = {}, 0
    for word, counts in dictionary.items():
        guess = syllables_by_rule(word)
        right += guess in counts
        if guess not in counts or len(word) <= ALWAYS_LISTED:
            listed[word] = counts[0]
        elif is_unpronounceable(word):
            listed[word] = guess  # or it would be spelled out in a text in capitals
    by_count = defaultdict(list)
    for word, count in sorted((listed | _ABBREVIATIONS).items()):
        by_count[count].append(word)
    table = {count: " ".join(words) for count, words in sorted(by_count.items())}
    TABLE.write_bytes(gzip.compress(json.dumps(table).encode(), mtime=0))
    print(f"The rule is right for {right / len(dictionary):.1%} of {len(dictionary):,} words.")
    print(f"{len(listed):,} words in {TABLE}")


if __name__ == "__main__":
    main()
