"""Loads a pretrained encoder from the Hugging Face hub, or from a folder."""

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
from arduo_services.training.source import Source
from arduo_services.training.transformer import check_supported

_SHAPE = ("model_type", "num_hidden_layers", "num_attention_heads", "hidden_act", "layer_norm_eps")


@dataclass(frozen=True)
class Pretrained:
    model: Any
    tokenizer: Any
    revision: str | None
    """The hub's commit."""

    def fingerprint(self) -> str:
        """Of the weights, the tokeniser and the architecture, wherever they came from."""
        shape = [getattr(self.model.config, name) for name in _SHAPE]
        digest = hashlib.sha256(
            json.dumps([shape, self.tokenizer.backend_tokenizer.to_str()]).encode()
        )
        for _, weights in sorted(self.model.state_dict().items()):
            digest.update(np.ascontiguousarray(weights.numpy()).data)
        return digest.hexdigest()[:32]


def load_pretrained(source: Source, layers: int | None = None) -> Pretrained:
    """With `layers`, only the first so many. No code that comes with a model is run."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    where = {"revision": source.revision, "local_files_only": source.offline}
    try:
        folder = Path(cached_file(source.name, "config.json", **where)).parent
        revision = None if Path(source.name).is_dir() else folder.name
        where |= {"trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(source.name, **where)
        check_supported(config, source.name)
        config.num_hidden_layers = layers or config.num_hidden_layers
        config.attention_probs_dropout_prob = 0.0  # it would rule out the fused attention kernel
        model, report = transformers.AutoModel.from_pretrained(
            source.name, config=config, dtype=torch.float32, output_loading_info=True, **where
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **where)
    except ArduoError:
        raise
    except Exception as error:  # from the network, the hub's client, or a damaged file
        cause = str(error).strip().partition("\n")[0]
        message = f"cannot load the encoder {quoted(source.name, 200)}: {cause}"
        raise ArduoError(Reason.MODEL_NOT_FOUND, message) from None

    # transformers fills in what is missing: weights at random, a tokeniser with no vocabulary.
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler"))
    if missing or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ArduoError(
            Reason.BAD_MODEL, f"{source.name} lacks {missing[0] if missing else 'a tokeniser'}"
        )
    if getattr(model, "pooler", None) is not None:
        model.pooler = model.pooler_activation = None
    return Pretrained(model.eval(), tokenizer, revision)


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
    vectors = pretrained.model.get_input_embeddings().weight.detach().numpy()
    np.save(folder / VECTORS_FILE, pack_vectors(vectors, dtype))
    return Vocabulary(folder / TOKENIZER_FILE, folder / VECTORS_FILE)
