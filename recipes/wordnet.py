"""Derives the bundled tables of WordNet counts and word lists from WordNet 3.0's database files."""

import argparse
import gzip
import json
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from arduo_services.lexicon.senses import LISTS, TABLE
from arduo_services.syntax.native.lemmas import lexicon_key

FOLDER = Path("/usr/share/wordnet")
"""Where Debian's wordnet-base puts it."""
ONLY_A_NOUN = 1
"""One of `word_classes`."""


def irregular_lemmas(folder: Path) -> dict[str, str]:
    """From WordNet's lists of exceptions, under each tag that the form could have."""
    found = {}
    for part in ("noun", "verb", "adj"):
        for line in (folder / f"{part}.exc").read_text().splitlines():
            form, lemma, *others = line.split()
            if others or not form.isalpha() or form == lemma:
                continue
            if part == "verb":
                tags = (
                    ["VBG"]
                    if form.endswith("ing")
                    else ["VBZ"]
                    if form.endswith("s")
                    else ["VBD", "VBN"]
                )
            else:
                tags = ["NNS"] if part == "noun" else ["JJS"] if form.endswith("st") else ["JJR"]
            for tag, written in product(tags, (form, form.title())):
                found[lexicon_key(written, part.upper(), tag)] = lemma
    return found


def word_classes(folder: Path) -> dict[str, int]:
    """For each word and plural, a bit for each of noun, verb, adjective, adverb and name."""
    classes: defaultdict[str, int] = defaultdict(int)
    for bit, part in enumerate(("noun", "verb", "adj", "adv")):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if line.startswith(" "):
                continue
            fields = line.split()
            for entry in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
                word = entry.partition("(")[0]
                if word.isalpha():
                    is_name = part == "noun" and not word.islower()
                    classes[word.lower()] |= 16 if is_name else 1 << bit
    plurals = {word + "s": bits & 3 for word, bits in classes.items() if bits & 3}
    return {word: bits for word, bits in (plurals | classes).items() if not word.endswith("sss")}


def word_lists(folder: Path) -> dict[str, str]:
    """Common nouns of two words, and the words that are only ever written in capitals."""
    entries: set[str] = set()
    compounds: set[str] = set()
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if line.startswith(" "):
                continue
            fields = line.split()
            own = {entry.partition("(")[0] for entry in fields[4 : 4 + 2 * int(fields[3], 16) : 2]}
            entries |= own
            if part == "noun":
                compounds |= {entry for entry in own if re.fullmatch("[a-z]+_[a-z]+", entry)}
    capitals = {entry.lower() for entry in entries if entry.isalpha() and entry.isupper()}
    return {
        "compounds": " ".join(sorted(compounds)),
        "abbreviations": " ".join(sorted(capitals - entries)),
    }


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "folder", type=Path, nargs="?", default=FOLDER, help="holds data.noun and its siblings"
    )
    folder = options.parse_args().folder

    found: defaultdict[str, list[set[str]]] = defaultdict(lambda: [set(), set(), set(), set()])
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if line.startswith(" "):
                continue
            fields = line.partition("|")[0].split()
            after_words = 4 + 2 * int(fields[3], 16)
            words = {word.partition("(")[0].lower() for word in fields[4:after_words:2]}
            pointers = fields[after_words + 1 :][: 4 * int(fields[after_words])]
            links = [
                (pointers[n], pointers[n + 2] + pointers[n + 1]) for n in range(0, len(pointers), 4)
            ]
            for word in words:
                senses, synonyms, hyponyms, hypernyms = found[word]
                senses.add(part + fields[0])
                synonyms |= words - {word}
                hyponyms |= {target for kind, target in links if kind == "~"}
                hypernyms |= {target for kind, target in links if kind == "@"}

    lemmas = sorted(word for word in found if "_" not in word)
    counts = [[min(len(related), 255) for related in found[lemma]] for lemma in lemmas]
    joined = np.frombuffer(" ".join(lemmas).encode(), np.uint8)
    np.savez_compressed(TABLE, lemmas=joined, counts=np.array(counts, np.uint8))
    LISTS.write_bytes(gzip.compress(json.dumps(word_lists(folder)).encode(), mtime=0))
    print(f"{len(lemmas):,} lemmas in {TABLE}")


if __name__ == "__main__":
    main()
