"""What several test modules need: running the command, and made-up data."""

import io
import json
import os
import random
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from benchmarks.processes import arduo_command

ROOT = Path(__file__).parents[1]
ARDUO = arduo_command()
SENTENCE_SCORES = ["perceived", "fxc", "fpd_ms", "tfd_ms"]
TEXTS = [
    "The kiln cooled. We opened it, and the glaze had crazed.",
    "\U0001f989 Naïve owls ruminate on the lamplighter’s niece, who cannot swim.",
    "Meet me at pier no. 4",
    "",
    "Field Notes\nThe herons left in March.\n\n- one egret\n- two bitterns",
    "?!",
    "Although the committee had postponed its decision, the subsidiary proceeded regardless.",
]


def run(*arguments, stdin=None, env=None, command=ARDUO):
    return subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=ROOT,
        timeout=600,
    )


def soon(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def fetch(address, path, body=None, headers=None, method=None):
    """One HTTP call. Its reply has `status`, `headers`, `json` and an error's `reason`."""
    if not isinstance(body, bytes | None):
        body = json.dumps(body).encode()
    with closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        reply = connection.getresponse()
        content = json.loads(reply.read() or "{}")
    reason = content.get("error", {}).get("reason")
    return SimpleNamespace(status=reply.status, headers=reply.headers, json=content, reason=reason)


def table(finished):
    """The TSV that a successful run printed."""
    assert finished.returncode == 0, finished.stderr
    text = io.StringIO(finished.stdout)
    return pd.read_csv(text, sep="\t", dtype={"id": str}, keep_default_na=False, na_values=[""])


def assert_same(left, right):
    """The same, as the manual defines it."""
    left, right = left.reset_index(drop=True), right.reset_index(drop=True)
    pd.testing.assert_frame_equal(left, right, rtol=1e-5, atol=1e-5)


def assert_refused(finished, *phrases):
    assert finished.returncode != 0
    (line,) = finished.stderr.splitlines()
    assert line.startswith("arduo: error: ")
    assert "unexpected" not in line
    for phrase in phrases:
        assert phrase in line


def conllu(*words, comments=()):
    """One sentence from words written as "form UPOS head deprel", and perhaps FEATS."""
    lines = [f"# {comment}" for comment in comments]
    for number, word in enumerate(words, 1):
        form, upos, head, deprel, feats, *_ = [*word.split(), "_"]
        cells = [number, form, form.lower(), upos, "_", feats, head, deprel, "_", "_"]
        lines.append("\t".join(map(str, cells)))
    return "\n".join(lines) + "\n\n"


def toy_italian(count, seed=0):
    """A treebank of one pattern, with multiword tokens that do not spell their words."""
    chance = random.Random(seed)
    nouns = ["zaino", "studente", "specchio", "zio", "stadio"]
    verbs = [("parla", "parlare"), ("ride", "ridere"), ("scrive", "scrivere")]
    blocks = []
    for number in range(count):
        first, second = chance.choice(nouns), chance.choice(nouns)
        verb, infinitive = chance.choice(verbs)
        joined, preposition = chance.choice([("dello", "di"), ("sullo", "su"), ("nello", "in")])
        finite = "Mood=Ind|Number=Sing|Person=3|Tense=Pres|VerbForm=Fin"
        rows = [
            "1 Lo il DET RD Definite=Def 2 det _ _",
            f"2 {first} {first} NOUN S Number=Sing 3 nsubj _ _",
            f"3 {verb} {infinitive} VERB V {finite} 0 root _ _",
            f"4-5 {joined} _ _ _ _ _ _ _ _",
            f"4 {preposition} {preposition} ADP E _ 6 case _ _",
            "5 lo il DET RD Definite=Def 6 det _ _",
            f"6 {second} {second} NOUN S Number=Sing 3 obl _ SpaceAfter=No",
            "7 . . PUNCT FS _ 3 punct _ _",
        ]
        head = ["# newpar"] * (number % 3 == 0)
        head += [f"# sent_id = {number}", f"# text = Lo {first} {verb} {joined} {second}."]
        blocks.append("\n".join([*head, *(row.replace(" ", "\t") for row in rows)]) + "\n\n")
    return "".join(blocks)


def validate(path, language="en"):
    """The official validator, at level 2."""
    tool = Path(sys.executable).with_name("udvalidate")
    finished = run("--lang", language, "--level", 2, path, command=[tool])
    assert finished.returncode == 0, finished.stderr


def rated(count, seed=0):
    """The labels follow from the one word that varies, on scales far from the standard one."""
    words = ["kiln", "glaze", "herons", "committee", "subsidiary"]
    chance = random.Random(seed)
    rows = []
    for _ in range(count):
        rank = words.index(word := chance.choice(words))
        filler = " ".join(chance.choices(["we", "left", "it", "and", "had", "in"], k=4))
        rows.append((f"The {word} {filler}.", word, 1000 + 100 * rank, -rank / 100))
    return pd.DataFrame(rows, columns=["text", "item", "time", "ease"])


EASY = "dog house tree water bread child road table river field horse door stone light".split()
HARD = "caravanserai isomorphism peroration vicissitude hegemony palimpsest synecdoche".split()


def judged(count, seed=0):
    """Distinct sentences, whose `effort` rises with their length and their hard words."""
    chance = random.Random(seed)
    rows = {}
    while len(rows) < count:
        nouns = [chance.choice(HARD if chance.random() < 0.3 else EASY) for _ in range(6)]
        nouns = nouns[: chance.randint(2, 6)]
        text = f"The {nouns[0]} saw the {' near the '.join(nouns[1:])}."
        effort = 100 * len(nouns) + 150 * sum(n in HARD for n in nouns) + chance.gauss(0, 20)
        rows[text] = (text, nouns[1], effort, len(nouns[1]) + chance.gauss(0, 0.3))
    return pd.DataFrame(rows.values(), columns=["text", "noun", "effort", "size"])
