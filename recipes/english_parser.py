"""Rebuilds the bundled parser: a fine-tuned RoBERTa parses open prose, and BiLSTMs learn from it.

Every step keeps its result in build/, so a second run resumes. `--parser build/english-teacher`
uses the teacher.
"""

import argparse
import json
import lzma
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from arduo_api.limits import batched
from arduo_api.v1.parser_pb2 import ParseResponse
from arduo_api.v1.tree_pb2 import SPLITTING_AUTOMATIC, DocumentPiece, Sentence
from arduo_services.runtime.models import StoredModel
from arduo_services.syntax.blocks import Block, blocks
from arduo_services.syntax.loading import BUNDLED_PARSER, load_parser
from arduo_services.syntax.parser_training.recipe import Corpus, Plan
from arduo_services.syntax.parser_training.segmenter import Segmented
from arduo_services.syntax.parser_training.treebank import Paragraph
from recipes.bundle import bundle
from recipes.data import CREDITS, data
from recipes.english_punctuation import Punctuator
from recipes.parser import read, train
from recipes.parser_scores import official_scores
from recipes.wordnet import FOLDER, ONLY_A_NOUN, irregular_lemmas, word_classes

TEACHER, STUDENT = Path("build", "english-teacher"), Path("build", "english-student")
TREES = Path("build", "english-trees")
TEACHER_PLAN = Plan("en", "FacebookAI/roberta-base", None, 3, 1e-4, segmenter_epochs=10)
STUDENT_PLAN = Plan(
    "en", CREDITS["minilm"]["name"], 1, 7, 3e-3, recurrent=True, segmenter_epochs=10
)

_PART_CHARACTERS = 300_000
_SEGMENTED_PARAGRAPHS = 10_000
_RARE_OPENINGS = 3000
_CREDITS = [
    {"name": TEACHER_PLAN.encoder, "credit": "Liu et al. 2019", "terms": "MIT", "use": "teacher"},
    CREDITS["prose"] | {"use": "text only, with model-labelled trees"},
]


def prose_parts() -> list[list[str]]:
    """The distinct paragraphs of the prose, shuffled, in parts."""
    with lzma.open(data("prose", "open-prose.jsonl.xz"), "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    found = (block.text for text in texts for block in blocks(text, SPLITTING_AUTOMATIC))
    paragraphs = list(dict.fromkeys(" ".join(text.split()) for text in found))
    random.Random(0).shuffle(paragraphs)
    return list(batched(paragraphs, _PART_CHARACTERS, len))


def parse_prose(numbers: slice = slice(None)) -> None:
    """Saves the teacher's trees for those parts that lack them."""
    TREES.mkdir(parents=True, exist_ok=True)
    teacher = load_parser(str(TEACHER), None, download=False)
    for number, part in list(enumerate(prose_parts()))[numbers]:
        path = TREES / f"{number:03}.binpb"
        if not path.exists():
            parsed = teacher.parse([Block(0, text) for text in part], split=True)
            trees = ParseResponse(pieces=[DocumentPiece(sentences=own) for own in parsed])
            path.with_suffix(".partial").write_bytes(trees.SerializeToString())
            path.with_suffix(".partial").replace(path)


def taught_trees() -> list[Paragraph]:
    parts = (ParseResponse.FromString(path.read_bytes()) for path in sorted(TREES.glob("*.binpb")))
    return [piece.sentences[:] for part in parts for piece in part.pieces]


def _mend_opening_nouns(paragraphs: Sequence[Paragraph]) -> None:
    """The teacher takes a rare noun that opens a sentence for a name. Its other uses tell."""
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    uses = Counter(pair for s in sentences for pair in zip(s.forms[1:], s.upos[1:], strict=True))
    for sentence in sentences:
        first = next((n for n, upos in enumerate(sentence.upos) if upos != "PUNCT"), 0)
        form, tags = sentence.forms[first], sentence.upos[first : first + 2]
        alone = tags[0] == "PROPN" and tags[1:] != ["PROPN"]
        if alone and form.istitle() and uses[form.lower(), "NOUN"] > uses[form, "PROPN"]:
            sentence.upos[first] = "NOUN"
            sentence.xpos[first] = sentence.xpos[first].replace("NNP", "NN")
            sentence.lemmas[first] = sentence.lemmas[first].lower()


def _rare_nouns(classes: dict[str, int]) -> list[str]:
    return [
        word
        for word, bits in classes.items()
        if bits == ONLY_A_NOUN and len(word) > 5 and not word.endswith("s")
    ]


def _rare_names(paragraphs: Sequence[Paragraph], classes: dict[str, int]) -> list[str]:
    """Those that the dictionary lacks, and that the prose never has in lower case."""
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    uses = {pair for s in sentences for pair in zip(s.forms[1:], s.upos[1:], strict=True)}
    known = classes.keys() | {form for form, _ in uses}
    names = (form for form, upos in uses if upos == "PROPN" and form.istitle() and form.isalpha())
    return sorted(name for name in names if len(name) > 4 and name.lower() not in known)


def _openings(paragraphs: Sequence[Paragraph], words: Sequence[str], upos: str) -> list[Paragraph]:
    """Trees such as "Anaemia is common", each opened by one of the words. Only a tagger reads these."""
    chance = random.Random(0)
    models = [
        sentence
        for paragraph in paragraphs
        for sentence in paragraph
        if sentence.xpos[0] in ("NN", "NNP")
        and sentence.deprels[0].startswith("nsubj")
        and sentence.xpos[1] in ("VBZ", "MD")
        and len(sentence.forms) < 20
    ]
    found = []
    for word in chance.sample(words, _RARE_OPENINGS):
        tree = Sentence()
        tree.CopyFrom(chance.choice(models))
        tree.forms[0], tree.lemmas[0] = word.title(), word
        tree.upos[0], tree.xpos[0] = upos, "NN" if upos == "NOUN" else "NNP"
        found.append([tree])
    return found


def ewt(split: str) -> Path:
    return data("ud", f"en_ewt-ud-{split}.conllu.gz")


def teacher_corpus(wordnet: Path) -> Corpus:
    gold = read(ewt("train"))
    segmented = Punctuator(gold).paragraphs(4000)
    return Corpus(gold, read(ewt("dev")), segmented=segmented, lemmas=irregular_lemmas(wordnet))


def student_corpus(wordnet: Path) -> Corpus:
    corpus, taught, classes = teacher_corpus(wordnet), taught_trees(), word_classes(wordnet)
    some = taught[:_SEGMENTED_PARAGRAPHS]
    segmented = [
        *map(Segmented.of, [*corpus.train, *some]),
        *Punctuator([*corpus.train, *some]).paragraphs(15_000),
    ]
    _mend_opening_nouns(taught)
    nouns = _openings(taught, _rare_nouns(classes), "NOUN")
    names = _openings(taught, _rare_names(taught, classes), "PROPN")
    return corpus._replace(
        taught=[*taught, *nouns],
        last=[*nouns[::2], *names],
        segmented=segmented,
        word_classes=classes,
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--wordnet", type=Path, default=FOLDER, help="WordNet 3.0's database")
    wordnet = options.parse_args().wordnet
    if not TEACHER.exists():
        train(teacher_corpus(wordnet), TEACHER_PLAN, TEACHER, {})
    if not STUDENT.exists():
        parse_prose()
        train(student_corpus(wordnet), STUDENT_PLAN, STUDENT, {})
    bundle_student()


def bundle_student() -> None:
    print("dev:", official_scores(ewt("dev"), str(STUDENT)))
    about = {
        "description": "English raw text to Universal Dependencies trees",
        "data": [*(CREDITS[name] for name in ("ewt", "minilm", "wordnet")), *_CREDITS],
        "metrics": {
            "method": "F1 on EWT test, from raw text, by the official scorer",
            **official_scores(ewt("test"), str(STUDENT)),
        },
    }
    model = StoredModel.open(STUDENT)
    files = {name: model.file(name) for name in model.manifest["files"]}
    bundle(BUNDLED_PARSER, "parser", model.settings, files, about)


if __name__ == "__main__":
    main()
