"""Prints docs/features.md, from the profile's catalogue and the regression service's registry."""

from collections.abc import Iterator, Sequence

from arduo_services.regression.features.registry import BLOCKS
from arduo_services.regression.words.columns import OWN
from arduo_services.syntax.profile.catalogue import PROFILING_UD, READABILITY, TERMS, Feature

_OPENING = """\
# Features

The columns of `arduo profile`, in order, and then the other features that a predictor may read.
`make features` writes this page from the code. [Profiling](profiling.md) and
[Training](training.md) explain their use.

`*` stands for a label, and a family's members are in code-point order. A document's counts are
pooled before dividing. `%` runs from 0 to 100.
"""
_NEEDS = {"frequency": " Only for wordfreq's languages.", "English": " English only."}


def page() -> str:
    return "\n".join(
        [
            _OPENING,
            "## Profiling-UD\n\nA ratio with nothing to divide by is 0.\n",
            *_profile_table(PROFILING_UD),
            "## Readability\n\nA ratio with nothing to divide by is null.\n",
            *_profile_table(READABILITY),
            "## Terms\n\n| Term | Meaning |\n|---|---|",
            *(f"| {term} | {meaning} |" for term, meaning in TERMS.items()),
            "",
            "## Words\n\nThe numeric columns of [`--level word`](word-predictors.md), before the "
            "lags and the word features of the next section.\n",
            *_word_table(),
            "## For predictors\n\nBy their block in `--features`. A phrase counts as its rarest "
            "word, unless a row says otherwise.\n",
            *_block_tables(),
        ]
    )


def _profile_table(features: Sequence[Feature]) -> Iterator[str]:
    yield "| Column | Meaning | Definition | Scale |\n|---|---|---|---|"
    for feature in features:
        definition = feature.definition
        if feature.document_only:
            definition += " Documents only."
        definition += "".join(_NEEDS.get(need, "") for need in feature.needs)
        yield f"| `{feature.pattern}` | {feature.meaning} | {definition} | {feature.scale} |"
    yield ""


def _word_table() -> Iterator[str]:
    yield "| Column | Definition | Needs |\n|---|---|---|"
    for column in OWN:
        yield f"| `{column.name}` | {column.meaning} | {', '.join(column.needs)} |"
    yield ""


def _block_tables() -> Iterator[str]:
    for name, block in BLOCKS.items():
        yield f"### `{name}`\n\n{block.meaning}.\n\n| Feature | Meaning | Needs |\n|---|---|---|"
        for feature in block.features:
            yield f"| `{feature.name}` | {feature.meaning} | {', '.join(feature.needs)} |"
        yield ""


if __name__ == "__main__":
    print(page(), end="")
