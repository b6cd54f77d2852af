"""The numbers that Word shows before list items, which the file holds only as rules."""

from arduo.readers.prose.document import Position
from arduo.readers.prose.word.styles import Properties, Xml, attribute, properties

_MOST_LEVELS = 9


class Numbering:
    """It must be given each list item, in order."""

    def __init__(self, root: Xml | None) -> None:
        self._levels: dict[tuple[str, str], Properties] = {}
        """By the list's id and the level, which counts from 0."""
        self._numbers: dict[str, dict[int, int]] = {}
        """For each list, the latest number at each depth."""
        if root is None:
            return
        designs = {
            attribute(design, "abstractNumId"): [
                (attribute(level, "ilvl"), properties(level))
                for level in design.findall("{*}lvl")[:_MOST_LEVELS]
            ]
            for design in root.findall("{*}abstractNum")
        }
        for own in root.findall("{*}num"):
            list_id = attribute(own, "numId")
            for level, found in designs.get(properties(own).get("abstractNumId", ""), ()):
                self._levels[list_id, level] = found
            for override in own.findall("{*}lvlOverride"):
                key, start = (list_id, attribute(override, "ilvl")), properties(override)
                if "startOverride" in start:
                    self._levels[key] = self._levels.get(key, {}) | {
                        "start": start["startOverride"]
                    }

    def next_item(self, list_id: str, depth: int) -> Position:
        level = self._levels.get((list_id, str(depth - 1)), {})
        start = level.get("start", "1")
        first = int(start) if start.isdecimal() and len(start) < 10 else 1
        outer = {at: n for at, n in self._numbers.get(list_id, {}).items() if at <= depth}
        number = outer.get(depth, first - 1) + 1
        self._numbers[list_id] = outer | {depth: number}
        return Position(depth, number, level.get("numFmt", "bullet") not in ("bullet", "none"))
