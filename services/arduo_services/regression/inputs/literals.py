"""What is scored in place of a text: code, formulas and addresses become one easy word each, and
note marks are left out.
"""

import re

from arduo_api.edits import EditedText, Replacement
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import OffsetUnit
from arduo_services.lexicon.spelling import addresses, note_marks

STAND_IN = "word"
"""An easy noun, which fits wherever people put code or an address."""

_BEFORE_A_SENTENCE = re.compile(r"""(?:\A|\n\s*\n|(?<![a-z]\.[a-z])[.!?]["'”’)]?\s)[\s"“(]*\Z""")
_LOOK_BACK = 12


def as_scored(given: pb.ScoreInput, unit: OffsetUnit.ValueType) -> EditedText:
    """Raises the input's own error for a literal that is no span of its text."""
    text = given.text
    spans = list(map(Offsets(text, unit).inward, given.literals)) if given.literals else []
    literals = [
        Replacement(start, end, _stand_in(text, start)) for start, end in [*spans, *addresses(text)]
    ]
    return EditedText(text, [*literals, *note_marks(text)])


def _stand_in(text: str, start: int) -> str:
    """With a capital where a sentence may open, so that the parser finds that boundary."""
    opens = _BEFORE_A_SENTENCE.search(text, max(0, start - _LOOK_BACK), start)
    return STAND_IN.title() if opens else STAND_IN
