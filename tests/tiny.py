import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from benchmarks.random_encoders import random_encoder
from tests.helpers import TEXTS

WINDOW = 64


def tiny_encoder(architecture, folder, text="", **options):
    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4}
    sizes |= {"intermediate_size": 128, "embedding_size": 32, "initializer_range": 0.08}
    return random_encoder(
        architecture, folder, [*TEXTS, *text.splitlines()], 400, **sizes, **options
    )


def tiny_language_model(architecture, folder, **options):
    """With random weights. GPT-2 gets a vocabulary of bytes, and others one like SentencePiece's."""
    special = ["<|endoftext|>", "<unk>"]
    if architecture == "gpt2":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer = Tokenizer(models.BPE(unk_token=special[1]))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.decoder = decoders.Metaspace()
        alphabet = list(string.ascii_letters + string.digits + string.punctuation)
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(TEXTS, trainer)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=special[0], eos_token=special[0]
    ).save_pretrained(folder)

    settings = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    settings |= {"intermediate_size": 64, "max_position_embeddings": WINDOW}
    settings |= {"initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 0}
    # More logits than subwords, as real models have, and more than are summed at a time.
    config = transformers.AutoConfig.for_model(architecture, vocab_size=1100, **settings | options)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder
