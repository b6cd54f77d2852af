"""Loads a pretrained encoder or language model from the Hugging Face hub, or from a folder."""

import copy
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.activations import NewGELUActivation
from transformers.utils import cached_file

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.inference.vocabulary import (
    TOKENIZER_FILE,
    VECTORS_FILE,
    Vocabulary,
    pack_vectors,
)
from arduo_services.training.loop import FastDropout
from arduo_services.training.source import ENCODER, Source
from arduo_services.training.transformer import Transformer, in_bert_family

_LONGEST_WINDOW = 2048
"""Tokens, whatever a model allows: attention's cost grows with the square of this."""
_SHAPE = ("model_type", "num_hidden_layers", "num_attention_heads", "hidden_act", "layer_norm_eps")
_INCIDENTAL = ("_name_or_path", "transformers_version")


@dataclass(frozen=True)
class Pretrained:
    model: Any
    tokenizer: Any
    revision: str | None
    """The hub's commit."""
    architecture: list[Any]
    """The settings that decide its results, beside the weights."""

    @property
    def window(self) -> int:
        """The most tokens in one pass."""
        if in_bert_family(self.model.config):
            return Transformer(self.model).window
        positions = getattr(self.model.config, "max_position_embeddings", None) or _LONGEST_WINDOW
        parts = getattr(self.model.base_model, "embeddings", None)
        padding = getattr(getattr(parts, "position_embeddings", None), "padding_idx", None)
        if padding is not None:  # as in MPNet, whose positions start after it
            positions -= padding + 1
        return int(min(positions, _LONGEST_WINDOW))

    def fingerprint(self) -> str:
        """Of the weights, the tokeniser and the architecture, wherever they came from."""
        digest = hashlib.sha256(
            json.dumps([self.architecture, self.tokenizer.backend_tokenizer.to_str()]).encode()
        )
        for name, weights in sorted(self.model.state_dict().items()):
            if not _is_unused(name):
                digest.update(np.ascontiguousarray(weights.numpy()).data)
        return digest.hexdigest()[:32]


def load_pretrained(source: Source, layers: int | None = None, kind: str = ENCODER) -> Pretrained:
    """With `layers`, only the first so many. No code that comes with a model is run."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    where = {"revision": source.revision, "local_files_only": source.offline}
    try:
        config_file = Path(cached_file(source.name, "config.json", **where))
        revision = None if Path(source.name).is_dir() else config_file.parent.name
        where |= {"trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(source.name, **where)
        _check_kind(config, source.name, kind)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **where)
        _check_tokenizer(tokenizer, f"{source.name}, a {config.model_type} model,", kind)
        if layers:
            config.num_hidden_layers = layers
        config.attention_probs_dropout_prob = 0.0  # it would rule out the fused attention kernel
        loader = transformers.AutoModel if kind == ENCODER else transformers.AutoModelForCausalLM
        model, report = loader.from_pretrained(
            source.name, config=config, dtype=torch.float32, output_loading_info=True, **where
        )
    except ArduoError:
        raise
    except Exception as error:  # from the network, the hub's client, or a damaged file
        cause = str(error).strip().partition("\n")[0]
        message = f"cannot load the {kind.replace('_', ' ')} {quoted(source.name, 200)}: {cause}"
        raise ArduoError(Reason.MODEL_NOT_FOUND, message) from None

    # transformers fills in missing weights at random.
    missing = sorted(name for name in report["missing_keys"] if not _is_unused(name))
    if missing:
        raise ArduoError(Reason.BAD_MODEL, f"{source.name} lacks {missing[0]}")
    if in_bert_family(config):
        architecture = [getattr(config, name) for name in _SHAPE]
        if getattr(model, "pooler", None) is not None:
            model.pooler = model.pooler_activation = None
    else:  # from the file, since the loaded settings change with the version of transformers
        saved = sorted(json.loads(config_file.read_bytes()).items())
        architecture = [kind, *(setting for setting in saved if setting[0] not in _INCIDENTAL)]
    return Pretrained(model.eval(), tokenizer, revision, architecture)


def _is_unused(weights_name: str) -> bool:
    return weights_name.startswith("pooler")


def _check_kind(config: Any, name: str, kind: str) -> None:
    """Before any weights are fetched."""
    described = f"{name} is a {config.model_type} model"
    if kind == ENCODER:
        if config.is_encoder_decoder:
            raise ArduoError(Reason.BAD_MODEL, f"{described}, with a decoder; name a plain encoder")
    elif (
        config.is_encoder_decoder
        or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        or in_bert_family(config)
    ):
        raise ArduoError(
            Reason.BAD_MODEL,
            f"{described}; surprisal needs a causal language model, such as openai-community/gpt2",
        )


def _check_tokenizer(tokenizer: Any, owner: str, kind: str) -> None:
    # In place of a missing tokeniser, transformers makes one with no vocabulary.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ArduoError(Reason.BAD_MODEL, f"{owner} lacks a tokeniser")
    if not hasattr(tokenizer, "backend_tokenizer"):
        cause = f"{owner} has a tokeniser that gives no offsets; Arduo needs a tokenizer.json"
        raise ArduoError(Reason.BAD_MODEL, cause)
    trial = copy.deepcopy(tokenizer)  # encoding resets its padding, which is in the fingerprint
    enclosed = trial.encode("a")[1:-1] == trial.encode("a", add_special_tokens=False)
    if kind == ENCODER and not enclosed:
        raise ArduoError(
            Reason.BAD_MODEL,
            f"{owner} puts no tokens such as [CLS] and [SEP] around a text, so it cannot be an "
            "encoder; give a causal language model to --lm",
        )


def for_training(model: Any) -> Any:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, torch.nn.Dropout) and child.p:
                setattr(module, name, FastDropout(child.p))
            elif isinstance(child, NewGELUActivation):  # ALBERT's: the same function, in one kernel
                setattr(module, name, torch.nn.GELU("tanh"))
    return model


def write_vocabulary(pretrained: Pretrained, folder: Path, dtype: type) -> Vocabulary:
    folder.mkdir(parents=True, exist_ok=True)
    pretrained.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    table = pretrained.model.get_input_embeddings()
    with torch.no_grad():  # some tables scale what they look up
        vectors = table(torch.arange(len(table.weight))).numpy()
    np.save(folder / VECTORS_FILE, pack_vectors(vectors, dtype))
    return Vocabulary(folder / TOKENIZER_FILE, folder / VECTORS_FILE)
