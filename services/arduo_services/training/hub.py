"""Loads a pretrained encoder from the Hugging Face hub, or from a folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from arduo_services.inference.vocabulary import (
    TOKENIZER_FILE,
    VECTORS_FILE,
    Vocabulary,
    pack_vectors,
)
from arduo_services.training.loop import FastDropout
from arduo_services.training.transformer import check_supported


def load_encoder(name: str, folder: Path, layers: int | None = None) -> tuple[Any, Vocabulary]:
    """The encoder's first `layers` layers, and its vocabulary, which is also written to `folder`.

    The encoder loses its own subword vectors: feed it the vocabulary's as `inputs_embeds`.
    """
    transformers.logging.set_verbosity_error()
    config = transformers.AutoConfig.from_pretrained(name)
    check_supported(config, name)
    config.num_hidden_layers = layers or config.num_hidden_layers
    config.attention_probs_dropout_prob = 0.0  # it would rule out the fused attention kernel
    encoder = transformers.AutoModel.from_pretrained(name, config=config, dtype=torch.float32)
    encoder.pooler = encoder.pooler_activation = None
    for module in list(encoder.modules()):
        for child_name, child in module.named_children():
            if isinstance(child, torch.nn.Dropout) and child.p:
                setattr(module, child_name, FastDropout(child.p))

    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    vectors = encoder.get_input_embeddings().weight.detach().numpy()
    np.save(folder / VECTORS_FILE, pack_vectors(vectors))
    encoder.set_input_embeddings(None)
    return encoder.eval(), Vocabulary(folder / TOKENIZER_FILE, folder / VECTORS_FILE)
