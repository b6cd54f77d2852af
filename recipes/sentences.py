"""Rebuilds `perceived`, `gaze` and `cefr`, or those of them that are named as arguments."""

import sys

from recipes.reader_responses import gaze, perceived
from recipes.sentence_levels import cefr

RECIPES = {"perceived": perceived, "gaze": gaze, "cefr": cefr}


def main() -> None:
    for name in sys.argv[1:] or RECIPES:
        RECIPES[name]().bundle(name)


if __name__ == "__main__":
    main()
