"""`train --base` on 30 ratings, beside the model as it ships and training from nothing."""

import numpy as np
import pandas as pd

import arduo
from benchmarks.common import print_table
from recipes.data import cefr_examples, data, perceived_examples

RATINGS, TESTED, DRAWS = 30, 170, 10


def audiences() -> list[tuple[str, str, pd.DataFrame, dict[str, object]]]:
    """Each with the label to adapt, and rows that its model has not seen."""

    def frame(found) -> pd.DataFrame:
        return pd.DataFrame([(e.text, e.values[0]) for e in found.examples], columns=["text", "y"])

    ucl = pd.read_csv(data("ucl", "word_means.csv"), keep_default_na=False)
    times = ucl.groupby("sentence", as_index=False).agg(y=("RTfirstpass", "sum"))
    zuco = pd.read_csv(data("zuco", "cmcl2021_train.csv"), keep_default_na=False)
    zuco["word"] = zuco["word"].str.removesuffix("<EOS>")
    zuco["text"] = zuco.groupby("sentence_id")["word"].transform(" ".join)
    words = zuco[zuco["word"].str.isalpha()].assign(y=zuco["TRT"])[["text", "word", "y"]]
    return [
        ("UCL's readers, first pass in ms", "fpd_ms", times, {"no_split": True}),
        (
            "CEFR-SP's teachers, 1 to 6",
            "perceived",
            frame(cefr_examples("test")),
            {"no_split": True},
        ),
        ("crowd raters of news, 1 to 7", "cefr", frame(perceived_examples()), {"no_split": True}),
        ("ZuCo's reading times of words", "complexity", words, {"target_column": "word"}),
    ]


def main() -> None:
    lines = []
    for audience, label, rows, options in audiences():
        errors = []
        for draw in range(DRAWS):
            drawn = rows.sample(RATINGS + TESTED, random_state=draw, ignore_index=True)
            known, new = drawn[:RATINGS], drawn[RATINGS:]
            shipped = arduo.score(new, model=label, **options)[label]
            errors.append([np.abs(shipped - new["y"].to_numpy()).mean()])
            for base in (None, label):
                found = arduo.evaluate(known, "y", test=new, base=base, bins=[], **options)
                errors[-1].append(found["mae"].iloc[-1])
        wins = sum(np.argmin(errors, axis=1) == 2)
        lines.append([audience, f"`{label}`", *(f"{e:.3g}" for e in np.mean(errors, axis=0)), wins])
    print_table(
        ["Audience", "Base", "As shipped", "From nothing", "Adapted", f"Wins of {DRAWS}"], lines
    )


if __name__ == "__main__":
    main()
