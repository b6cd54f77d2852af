"""Sends items that are targets to a service, and gets a row for each, in their order."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from arduo.jobs.results import Row, Step
from arduo.readers.items import Item, PassageList
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import Span

MATCH_NAMES = {
    number: name.removeprefix("MATCH_").lower() for name, number in pb.Match.items() if number
}


def text_input(item: Item, passages: PassageList | None = None) -> pb.ScoreInput:
    """Its raw text, with no targets."""
    literals = [Span(start=start, end=end) for start, end in item.literals]
    context = passages.context_of(item) if passages else None
    return pb.ScoreInput(text=item.text, literals=literals, context=context)


def resolved(
    items: Sequence[Item],
    send: Callable[[list[pb.ScoreInput]], Iterable[pb.ScoreResponse | pb.LocateResponse]],
    passages: PassageList | None = None,
) -> list[pb.WordScore]:
    """Items that share a text go as one input, and a target that readers share goes once.

    With `passages`, inputs have their contexts, and it is filled before they are sent.
    """
    inputs: dict[object, pb.ScoreInput] = {}
    sent: dict[object, dict[bytes, None]] = {}
    keys = []
    for item in items:
        text = item.text, tuple(item.literals), item.passage, item.passage_start
        target = item.target or pb.Target()
        if text not in inputs:
            inputs[text], sent[text] = text_input(item, passages), {}
        serialized = target.SerializeToString()
        if serialized not in sent[text]:
            sent[text][serialized] = None
            inputs[text].targets.append(target)
        keys.append((text, serialized))
    words = [word for response in send(list(inputs.values())) for word in response.words]
    order = [(text, target) for text, targets in sent.items() for target in targets]
    answers = dict(zip(order, words, strict=True))
    return [answers[key] for key in keys]


def located(services: Services, items: Sequence[Item]) -> list[pb.WordScore]:
    """Where each item's target is, with no scores."""
    return resolved(
        items, lambda inputs: services.regression.locate(pb.LocateRequest(inputs=inputs), Call())
    )


def text_by_text(
    items: Sequence[Item], run: Callable[[Sequence[Item]], Iterable[Step]]
) -> Iterator[Step]:
    """Runs a job that gives one row for each item, with those of a text or passage side by side.

    So a text is read once, however its targets are scattered. The rows come in the items' order.
    """
    by_text: dict[object, list[int]] = {}
    for number, item in enumerate(items):
        by_text.setdefault(item.passage or item.text, []).append(number)
    order = [number for numbers in by_text.values() for number in numbers]
    numbers = iter(order)
    waiting: dict[int, Row] = {}
    following = 0
    for step in run([items[number] for number in order]):
        for row in step.rows:
            waiting[next(numbers)] = row
        ready = []
        while following in waiting:
            ready.append(waiting.pop(following))
            following += 1
        yield Step(ready, step.done)


def ambiguity_note(count: int) -> list[str]:
    note = f"{count} target(s) matched more than once, and the first counts; offsets choose another"
    return [note] if count else []
