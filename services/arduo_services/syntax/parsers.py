"""The parsers of one syntax service, and which of them reads a text."""

import json
import threading
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import check_language_tag, is_traditional_chinese, language_code
from arduo_api.v1.common_pb2 import ModelRef
from arduo_services.runtime.models import STANZA_PREFIX, WORD_SPLITTER, StoredModel
from arduo_services.runtime.store import Store
from arduo_services.syntax.backend import Parser
from arduo_services.syntax.loading import has_one_language, load_parser
from arduo_services.syntax.word_splitter import WordSplitter

_ABSENT = (Reason.UNSUPPORTED_LANGUAGE, Reason.MISSING_EXTRA, Reason.MODEL_NOT_FOUND)


class Parsers:
    """`choice` and `language` are those of `--parser` and `--lang`. Each parser loads on first use."""

    def __init__(
        self, store: Store, choice: str | None, language: str | None, download: bool
    ) -> None:
        self._store = store
        self._choice, self._language, self._download = choice, language, download
        self._added: list[Parser] = []
        self._loaded: dict[tuple[str, str], Parser] = {}
        self._loading = threading.Lock()
        self._word_splitter = lru_cache(64)(WordSplitter)

    def start_serving(self, added: Mapping[str, str]) -> None:
        """Loads a server's parsers, with one for each language of `added`. After this, nothing is
        downloaded, so no caller can have that done.
        """
        self.default()
        for language, choice in added.items():
            parser = self._load(choice, language)
            if not _reads(parser, language):
                cause = f"{quoted(choice, 200)} reads {parser.language!r}, not {quoted(language)}"
                raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause)
            self._added.append(parser)
        self._download = False

    def default(self) -> Parser:
        return self._load(self._choice or "bundled", self._language if self._choice else None)

    def find(self, language: str, preferred: ModelRef) -> Parser:
        """`preferred` is the parser that a model was trained with, and may be empty."""
        if not language:
            return self.default()
        if preferred.name.startswith(f"{STANZA_PREFIX}{language}-"):  # it also names the script
            language = preferred.name.removeprefix(STANZA_PREFIX)
        absent = None
        for choice, its_language in self._candidates(language, preferred):
            try:
                parser = self._load(choice, its_language) if isinstance(choice, str) else choice
            except ArduoError as error:
                is_the_users = choice == self._choice and error.reason is Reason.MODEL_NOT_FOUND
                if error.reason not in _ABSENT or is_the_users:
                    raise
                absent = absent or error
                continue
            if _reads(parser, language):
                return parser
        raise self._refusal(language, preferred, absent)

    def keep(self, parser: Parser) -> None:
        """Sees to it that `find` has this parser later, when no option names it."""
        source = parser.source()
        if isinstance(source, StoredModel):
            self._store.keep(source)
        elif source:
            self._store.write_note(_stanza_note(parser.model().ref), json.dumps(str(source)))

    def _candidates(
        self, language: str, preferred: ModelRef
    ) -> Iterator[tuple[str | Parser, str | None]]:
        """From the first choice down, each as `load_parser` takes it, or already loaded."""
        if self._choice:
            is_fixed = self._language or has_one_language(self._choice)
            yield self._choice, self._language if is_fixed else language
        for parser in self._added:
            if parser.model().ref.fingerprint == preferred.fingerprint:
                yield parser, None
        if own := self._own_choice(language, preferred):
            yield own, language
        for parser in sorted(self._added, key=lambda p: _variety(p.language) != _variety(language)):
            yield parser, None
        if not self._choice and language_code(language) == "en":
            yield "bundled", None

    def _own_choice(self, language: str, preferred: ModelRef) -> str | None:
        """The `--parser` that a model was trained with."""
        if not preferred.fingerprint:
            return None
        if preferred.fingerprint == WORD_SPLITTER.fingerprint:
            return "none"
        stored = self._store.get(preferred.fingerprint, "parser")
        if stored:
            is_bundled = stored in self._store.bundled
            return None if is_bundled else str(stored.folder)
        if preferred.name.startswith(STANZA_PREFIX):
            note = self._store.read_note(_stanza_note(preferred))
            if note and Path(json.loads(note)).is_dir():
                return str(json.loads(note))
            return "stanza"
        # Release 0.2.0 recorded no name, and beyond English most parsers are Stanza's.
        return "stanza" if not preferred.name and language_code(language) != "en" else None

    def _load(self, choice: str, language: str | None) -> Parser:
        if choice == "none":
            return self._word_splitter(language_code(language or "en"))
        key = choice, ""
        if language and not has_one_language(choice):
            check_language_tag(language)
            key = choice, _variety(language)
        if key not in self._loaded:
            with self._loading:
                if key not in self._loaded:
                    parser = load_parser(choice, language, self._download)
                    self._loaded[key] = self._loaded[choice, _variety(parser.language)] = parser
        return self._loaded[key]

    def _refusal(self, language: str, preferred: ModelRef, absent: ArduoError | None) -> ArduoError:
        if absent and (self._choice or preferred.name):
            return absent
        served = [self.default().language, *(parser.language for parser in self._added)]
        cause = f"the parser reads {', '.join(map(repr, served))}, not {quoted(language)}"
        if preferred.fingerprint and not self._choice:
            cause += ", and the one that the model was trained with is not in the store"
        return ArduoError(
            Reason.UNSUPPORTED_LANGUAGE,
            f"{cause}; for other languages use --parser stanza, a parser's folder, or --parser none",
        )


def _reads(parser: Parser, language: str) -> bool:
    return language_code(parser.language) == language_code(language)


def _variety(language: str) -> str:
    """Its code, but that the two scripts of Chinese have a parser each."""
    return "zh-hant" if is_traditional_chinese(language) else language_code(language)


def _stanza_note(parser: ModelRef) -> str:
    return f"stanza-{parser.fingerprint}.json"
