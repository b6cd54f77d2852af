"""The one exception that Arduo raises, and the stable reasons that callers branch on."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arduo_api.v1.common_pb2 import ItemError


class Reason(Enum):
    """Why something failed. The name travels; the value holds its canonical status and meaning."""

    BAD_INPUT = "INVALID_ARGUMENT", "A file is missing, empty or unreadable."
    CANNOT_WRITE = "INVALID_ARGUMENT", "The output cannot be written."
    BAD_REQUEST = "INVALID_ARGUMENT", "An option or a field has a value that cannot be used."
    BAD_LABELS = "INVALID_ARGUMENT", "Labels are missing, not numbers, constant or too few."
    BAD_ROW = "INVALID_ARGUMENT", "A row of a table cannot be read."
    BAD_TEXT = "INVALID_ARGUMENT", "A text is not valid Unicode, or not a string."
    BAD_TREE = "INVALID_ARGUMENT", "A sentence's tree is malformed."
    BAD_SPAN = "INVALID_ARGUMENT", "Offsets are empty, reversed or outside the text."
    EMPTY_TEXT = "INVALID_ARGUMENT", "A text is missing or holds only white space."
    NO_WORDS = "INVALID_ARGUMENT", "A text, sentence or target has no letter or digit."
    TARGET_NOT_FOUND = "NOT_FOUND", "A target is missing, or is not in its text."
    TOO_LARGE = "INVALID_ARGUMENT", "A stated limit is passed."
    UNSUPPORTED_LANGUAGE = "FAILED_PRECONDITION", "No parser or model serves the language."
    MODEL_NOT_FOUND = "NOT_FOUND", "No model has the name or fingerprint."
    MODEL_EXISTS = "ALREADY_EXISTS", "The name belongs to another model."
    MODEL_PROTECTED = (
        "FAILED_PRECONDITION",
        "The model is bundled, or the server changes no models.",
    )
    BAD_MODEL = "FAILED_PRECONDITION", "A model's folder is damaged, or from a later release."
    ENCODER_MISMATCH = "FAILED_PRECONDITION", "The encoder is not the one a predictor needs."
    SEEN_IN_TRAINING = "FAILED_PRECONDITION", "A model would be tested on what it learnt from."
    NO_DEVICE = "FAILED_PRECONDITION", "A GPU was asked for, and cannot be used."
    NON_FINITE = "INTERNAL", "A model gave NaN or infinity."
    JOB_CHANGED = "FAILED_PRECONDITION", "A job's input, models or options are not its folder's."
    JOB_RUNNING = "FAILED_PRECONDITION", "Another run is writing a job's folder."
    WORKER_DIED = "INTERNAL", "A batch job's worker died, each time that it was given the row."
    MISSING_EXTRA = "FAILED_PRECONDITION", "An optional dependency is not installed."
    CANNOT_LISTEN = "FAILED_PRECONDITION", "A server cannot use its address."
    UNAVAILABLE = "UNAVAILABLE", "A service cannot be reached."
    NOT_SERVED = "FAILED_PRECONDITION", "The server at an address lacks the service."
    UNAUTHENTICATED = "UNAUTHENTICATED", "The token is missing or wrong."
    FORBIDDEN = "PERMISSION_DENIED", "An HTTP request's Host or Origin is not one that is served."
    DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED", "The caller's deadline passed."
    CANCELLED = "CANCELLED", "The caller left."
    OVERLOADED = "RESOURCE_EXHAUSTED", "A server has too many calls in progress."
    INTERNAL = "INTERNAL", "A fault in Arduo or in a service behind it."

    @property
    def status(self) -> str:
        return self.value[0]


class ArduoError(Exception):
    """A failure whose message is one line that names the cause."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, item: ItemError, otherwise: Reason = Reason.INTERNAL) -> ArduoError:
        """An item's error. Another implementation's own reason becomes `otherwise`."""
        return cls(Reason.__members__.get(item.reason, otherwise), item.message)

    def item(self) -> ItemError:
        """This failure as one item's error."""
        from arduo_api.v1.common_pb2 import ItemError

        return ItemError(reason=self.reason.name, message=self.message)


def quoted(value: object, limit: int = 60) -> str:
    """A user's value for a message: short, on one line, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")
