"""Moves a model out of this machine's store into one file, and from such a file into the store."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from arduo.options import Setup
from arduo.wiring.services import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.tensors import PRECISIONS
from arduo_api.v1.common_pb2 import Model
from arduo_api.v1.embedding_pb2 import EmbedRequest, SurprisalRequest
from arduo_api.v1.parser_pb2 import KeepParserRequest, ParserServiceInfoRequest

if TYPE_CHECKING:
    from arduo_services.runtime.models import StoredModel
    from arduo_services.runtime.store import Store


def export_to_file(services: Services, name: str, path: Path) -> list[str]:
    """Notes on what the file does not hold."""
    from arduo_services.runtime.model_file import Contents, write_model_file

    store = _local_store(services.setup, "export")
    model = store.get(name, "predictor") or store.get(name, "encoder")
    model = model or store.find(name, "predictor")  # which lists the names
    if services.setup.parser and model.parser.fingerprint:
        _keep_parser(services, model)
    for lacking in store.lacking(model):
        _make_export(services, model, lacking)

    named = [model]
    tuned = store.get(name, "encoder")
    if tuned and tuned.fingerprint in model.needs:
        named.append(tuned)
    write_model_file(path, Contents(model.name, named, store.parts(model)))
    return _parser_notes(store, model)


def import_from_file(
    services: Services, path: Path, name: str | None, replace: bool
) -> tuple[Model, list[str]]:
    """The stored model, and notes on what it needs that the file did not hold."""
    from arduo_services.regression.scoring.predictor import Predictor
    from arduo_services.runtime.model_file import unpacked

    store = _local_store(services.setup, "import")
    with unpacked(path, store) as contents:
        if contents.named[0].kind == "predictor":
            Predictor(contents.named[0])  # which checks its settings
        try:
            model = store.install(contents.parts, contents.named, name or contents.name, replace)
        except ArduoError as error:
            if error.reason is not Reason.MODEL_EXISTS:
                raise
            raise ArduoError(error.reason, f"{error}; --name gives it a new one") from None
    notes = _parser_notes(store, model)
    for folder, part in store.parts(model).items():
        if contents.parts.get(folder, part) != part:
            notes.append(
                f"the store already has other graphs of {quoted(part.manifest.get('description'), 200)}, "
                "and keeps them, so scores may differ; an empty ARDUO_HOME gives the sender's numbers"
            )
    return model.message(), notes


def _local_store(setup: Setup, action: str) -> Store:
    from arduo_services.runtime.store import Store

    if setup.server or setup.syntax or setup.embedding:
        raise ArduoError(
            Reason.BAD_REQUEST,
            f"a server neither gives out nor takes in model files; {action} on its machine, with "
            "its ARDUO_HOME and no address. It need not be restarted",
        )
    return Store()


def _keep_parser(services: Services, model: StoredModel) -> None:
    """Release 0.2.0 left a model's parser in its own folder."""
    language = model.settings["language"]
    given = services.parser.info(ParserServiceInfoRequest(language=language), Call()).parser.ref
    if given.fingerprint != model.parser.fingerprint:
        cause = f"{model.name!r} was trained with another parser than {given.name!r}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    services.parser.keep_parser(KeepParserRequest(language=language, parser=given), Call())


def _make_export(services: Services, model: StoredModel, needed: dict[str, str]) -> None:
    """The cache of exports may have been cleared. A call with no texts fills it again."""
    fingerprint = needed["fingerprint"]
    try:
        if fingerprint == model.settings.get("language_model", {}).get("fingerprint"):
            list(services.embedding.surprisal(SurprisalRequest(language_model=fingerprint), Call()))
        else:
            request = EmbedRequest(encoder=fingerprint, precision=PRECISIONS[needed["precision"]])
            list(services.embedding.embed(request, Call()))
    except ArduoError as error:
        cause = f"{model.name!r} needs {quoted(needed['name'], 200)}, which is not in the store"
        raise ArduoError(error.reason, f"{cause}: {error}") from None


def _parser_notes(store: Store, model: StoredModel) -> list[str]:
    from arduo_services.runtime.models import STANZA_PREFIX, WORD_SPLITTER

    parser, language = model.parser, model.settings.get("language")
    if parser.fingerprint in ("", WORD_SPLITTER.fingerprint) or store.get(
        parser.fingerprint, "parser"
    ):
        return []
    if parser.name.startswith(STANZA_PREFIX):
        return [
            f"the file does not hold Stanza's models for {language!r}, which are pickles; where they "
            "are missing, install '.[stanza]' and score once with --download"
        ]
    bundled = [other.name for other in store.bundled if other.kind == "parser"]
    if language == "en" and parser.name in ("", *bundled):  # that of another release
        return []
    return [
        f"the file does not hold the parser that {model.name!r} was trained with; score with "
        "--parser, or give its folder to `arduo models export` as --parser"
    ]
