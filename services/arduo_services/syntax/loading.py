"""Opens the parser that `--parser` names."""

from pathlib import Path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.extras import needs_extra
from arduo_api.languages import language_code
from arduo_services.runtime.models import BUNDLED, MANIFEST, StoredModel
from arduo_services.syntax.backend import Parser
from arduo_services.syntax.native.parser import NativeParser
from arduo_services.syntax.word_splitter import WordSplitter

BUNDLED_PARSER = "english-parser"


def load_parser(choice: str, language: str | None, download: bool) -> Parser:
    """`choice` is "bundled", "stanza", "none", or a folder: of Arduo's recipe, or of Stanza's."""
    if choice == "none":
        return WordSplitter(language_code(language or "en"))
    if choice == "stanza":
        return _stanza(language or "en", None, download)
    folder = (
        BUNDLED / BUNDLED_PARSER if choice == "bundled" else Path(choice).expanduser().resolve()
    )
    if (folder / MANIFEST).exists():
        stored = StoredModel.open(folder)
        if stored.kind != "parser":
            raise ArduoError(Reason.BAD_MODEL, f"{folder} holds no parser, but a {stored.kind}")
        return NativeParser(stored)
    if (folder / "tokenize").is_dir():  # one language's folder among Stanza's
        return _stanza(folder.name, folder.parent, download)
    if not (download or (folder / "resources.json").exists()):
        raise ArduoError(
            Reason.MODEL_NOT_FOUND,
            f"the parser {quoted(choice, 200)} is not 'bundled', 'stanza', 'none', or a folder with "
            f"Arduo's {MANIFEST} or Stanza's resources.json",
        )
    present = [path.parent.name for path in folder.glob("*/tokenize")]
    return _stanza(language or (present[0] if len(present) == 1 else "en"), folder, download)


def has_one_language(choice: str) -> bool:
    """As opposed to reading whichever language it is asked for, if it can."""
    if choice in ("bundled", "none", "stanza"):
        return choice == "bundled"
    folder = Path(choice).expanduser()
    return (folder / MANIFEST).exists() or (folder / "tokenize").is_dir()


def _stanza(language: str, folder: Path | None, download: bool) -> Parser:
    with needs_extra("stanza", "parsing with Stanza"):
        from arduo_services.syntax.stanza_parser import StanzaParser

    return StanzaParser(language, folder, download)
