"""Prints docs/features.md."""

from collections.abc import Iterator, Sequence

from arduo_services.syntax.profile.catalogue import PROFILING_UD, READABILITY, TERMS, Feature

_OPENING = """\
# Features

The columns of `arduo profile`, in order. `make features` writes this page from the catalogue in
`services/arduo_services/syntax/profile/catalogue.py`; [Profiling](profiling.md) explains their use.

`*` stands for a label, and a family's members are in code-point order. A document's counts are
pooled before dividing. `%` runs from 0 to 100.
"""
_NEEDS = {"frequency": " Only for wordfreq's languages.", "English": " English only."}


def page() -> str:
    return "\n".join(
        [
            _OPENING,
            "## Profiling-UD\n\nA ratio with nothing to divide by is 0.\n",
            *_table(PROFILING_UD),
            "## Readability\n\nA ratio with nothing to divide by is null.\n",
            *_table(READABILITY),
            "## Terms\n\n| Term | Meaning |\n|---|---|",
            *(f"| {term} | {meaning} |" for term, meaning in TERMS.items()),
            "",
        ]
    )


def _table(features: Sequence[Feature]) -> Iterator[str]:
    yield "| Column | Meaning | Definition | Scale |\n|---|---|---|---|"
    for feature in features:
        notes = " Documents only." * feature.document_only + "".join(
            _NEEDS.get(need, "") for need in feature.needs
        )
        yield f"| `{feature.pattern}` | {feature.meaning} | {feature.definition}{notes} | {feature.scale} |"
    yield ""


if __name__ == "__main__":
    print(page(), end="")
