"""What each bundled model's manifest says of it. As a command, it writes docs/model-cards.md."""

from typing import Any

from arduo_services.runtime.models import BUNDLED, StoredModel
from recipes.data import CREDITS

_NO_LICENCE = "none stated"

_CARDS = {
    "complexity": (
        "How hard a word or phrase is in its sentence",
        "complex word-levels word-difficulty prose lexicon glasgow cefrj tubelex wordnet mpnet subwords",
        "Crowd workers in English-speaking countries, who rated words from the Bible, Europarl and "
        "biomedical papers. The word levels that it reads are model-labelled, as are the ratings of "
        "difficulty that its teacher reads. The labelling model "
        "may have met CompLex and CWI in its own training. Of CompLex's 917 test sentences, 197 also "
        "occur in its training files, with other targets.",
        "The ratings are nearly all of nouns, so other words are scored by their level, length and "
        "frequency. So is any word in a sentence unlike CompLex's. In one like CompLex's, a rare name "
        "or acronym scores high, as the raters had it, though it is not marked hard. The interval was "
        "measured on CompLex alone. A misspelling counts as a rare word, and a rare sense of a common "
        "word is mostly missed.",
    ),
    "perceived": (
        "How complex readers find a sentence",
        "perceived",
        "Twenty crowd workers for each sentence, rating financial news of 10 to 35 tokens.",
        "Length explains most of the ratings, so chopping a sentence lowers its score. Numbers and "
        "long names raise it more than readers of other genres might. No second corpus has such "
        "ratings, so the interval is that of this one, widened by half, and was not tested elsewhere. "
        "Its features include word levels, which are model-labelled.",
    ),
    "gaze": (
        "How long the eyes stay on a sentence: fxc, fpd_ms, tfd_ms",
        "geco",
        "Means over 7 or 8 of 14 adults who read one novel in their first language.",
        "Other readers and texts differ much: MECO's readers, of "
        "expository texts, were slower. The intervals were widened to hold their means too; one "
        "reader varies far more. Fixations leave out the time between them, so use `reading_seconds` "
        "for a reading time. It gives no reasons, since length decides nearly all.",
    ),
    "word-gaze": (
        "How long the eyes stay on a word: word_fpd_ms, word_tfd_ms",
        "geco",
        "Means over 7 or 8 of 14 adults who read one novel in their first language. A reader who "
        "skipped a word counts as 0 ms.",
        "Use it to compare words, and not for their times: MECO's readers, of expository texts, "
        "were slower and went back more, so it has no interval. It knows a word's length, frequency, "
        "tag and neighbours, but not how predictable it is, nor where lines break. Its words need "
        "not add up to `gaze`'s sentence.",
    ),
    "cefr": (
        "The CEFR level that a learner needs to read a sentence or a document, and a document's US "
        "school grade",
        "cefr-sp text-levels written-texts",
        "Two professionals in English teaching rated CEFR-SP's sentences, from English and Simple "
        "Wikipedia. All other training labels are model-made: a large language model rated sentences "
        "and passages of many genres, wrote some of them, and gave the levels of words, phrases and "
        "constructions. No person checked those. Texts that people graded (ReadMe++, Naous et al. "
        "2024; CLEAR, Crossley et al. 2023; ELG, Breuker 2022) chose the design and set the scales' "
        "few constants.",
        "The labelling model may have met these public benchmarks in its own training. The design was "
        "chosen on the same ReadMe++, CLEAR and ELG texts that the figures are from, and three "
        "settings were changed after CEFR-SP's test figure had been seen, so expect a little less "
        "on new texts. No text that people graded was A1: model-labelled first readers stand for it. "
        "C1 and C2 are "
        "often confused. `grade` rests on model-made labels alone. Garden paths, ellipsis and rare "
        "senses of common words are missed, and so is a construction that the parser gets wrong.",
    ),
    "english-parser": (
        "",
        "",
        "People's trees for web text: blogs, newsgroups, e-mail, reviews and answers. A teacher's "
        "model-labelled trees for stories, news, textbooks, medicine and other prose.",
        "A rare capitalised word that opens a sentence may be taken for a name, or a rare name for a "
        "common noun. docs/parsing.md has its figures.",
    ),
    "minilm-3": (
        "",
        "",
        "English sentence pairs from the web.",
        "It reads English only, and runs in int8 only.",
    ),
}


def carded(name: str, about: dict[str, Any]) -> dict[str, Any]:
    """What a manifest says about a model, with its card."""
    description, sources, population, weaknesses = _CARDS[name]
    own = {"description": description, "data": [CREDITS[source] for source in sources.split()]}
    about = {key: value for key, value in own.items() if value} | about
    is_open = not any(source["terms"].startswith(_NO_LICENCE) for source in about["data"])
    return about | {"open": is_open, "population": population, "weaknesses": weaknesses}


def page() -> str:
    lines = [
        "# Model cards",
        "",
        "`make cards` writes this page from the manifests, which `arduo models show NAME` prints. The",
        "[recipes](models.md#rebuilding) measure the figures; `coverage` is the share of held-out",
        "labels inside their 90% interval.",
    ]
    for name in _CARDS:
        manifest = StoredModel.open(BUNDLED / name).manifest
        licence = "Openly licensed." if manifest["open"] else "**Not openly licensed.**"
        lines += ["", f"## {name}", "", f"{manifest['description']}. {licence}", ""]
        lines += [f"**Population.** {manifest['population']}", ""]
        lines += [f"**Weaknesses.** {manifest['weaknesses']}", ""]
        lines += table(
            ["Made from", "Credit", "Terms"],
            [[d["name"], d["credit"], d["terms"]] for d in manifest["data"]],
        )
        if manifest["kind"] == "predictor":
            metrics = dict(manifest["metrics"])
            lines += ["", f"Measured on {metrics.pop('method')}:", ""]
            measures = list(dict.fromkeys(key for own in metrics.values() for key in own))
            rows = [[key, *(own.get(m, "") for m in measures)] for key, own in metrics.items()]
            lines += table(["", *measures], rows)
    return "\n".join(lines) + "\n"


def table(header: list[str], rows: list[list[Any]]) -> list[str]:
    return [
        "| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)
    ]


if __name__ == "__main__":
    print(page(), end="")
