"""Sends items that are targets to a service, and gets a row for each, in their order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from arduo.readers.items import Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb

MATCH_NAMES = {
    number: name.removeprefix("MATCH_").lower() for name, number in pb.Match.items() if number
}


def resolved(
    items: Sequence[Item],
    send: Callable[[list[pb.ScoreInput]], Iterable[pb.ScoreResponse | pb.LocateResponse]],
) -> list[pb.WordScore]:
    """Items that share a text go as one input, so that it is parsed once."""
    by_text: defaultdict[str, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        by_text[item.text].append(place)
    inputs = [
        pb.ScoreInput(text=text, targets=[items[place].target or pb.Target() for place in places])
        for text, places in by_text.items()
    ]
    words = [word for response in send(inputs) for word in response.words]
    placed = dict(
        zip((place for places in by_text.values() for place in places), words, strict=True)
    )
    return [placed[place] for place in range(len(items))]


def located(services: Services, items: Sequence[Item]) -> list[pb.WordScore]:
    """Where each item's target is, with no scores."""
    return resolved(
        items, lambda inputs: services.regression.locate(pb.LocateRequest(inputs=inputs), Call())
    )


def ambiguity_note(count: int) -> list[str]:
    note = f"{count} target(s) matched more than once, and the first counts; offsets choose another"
    return [note] if count else []
