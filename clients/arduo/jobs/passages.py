"""What jobs ask of the services for whole passages: their sentences, and a language model."""

from collections.abc import Sequence

from arduo.jobs.model_defaults import parser_choice
from arduo.jobs.parse import pieces
from arduo.jobs.settings import count
from arduo.options import SurprisalOptions, TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.v1.regression_pb2 import LanguageModelChoice


def language_model_choice(options: SurprisalOptions) -> LanguageModelChoice | None:
    if not options.lm:
        return None
    return LanguageModelChoice(
        name=options.lm,
        no_boundary_correction=options.no_boundary_correction,
        window=count("lm_window", options.lm_window or 0),
    )


def sentence_starts(
    services: Services, models: Sequence[str], lang: str | None, texts: Sequence[str]
) -> list[list[int]]:
    """Where the parser, that of any `models`, starts a sentence in each text."""
    found: list[list[int]] = [[] for _ in texts]
    inputs = Inputs([Item(str(number), text) for number, text in enumerate(texts)])
    choice = parser_choice(services, models, lang)
    for piece in pieces(services, inputs, TextOptions(choice.language), choice.preferred):
        found[int(piece.item.id)] += [sentence.start for sentence in piece.trees.sentences]
    return found
