"""Encoders with random weights, saved as the hub's are, for tests and for the GPU check."""

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

ARCHITECTURES = ["bert", "xlm-roberta", "albert"]


def random_encoder(architecture, folder, texts, subwords, positions=512, seed=0, **sizes):
    if architecture == "bert":
        special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
        tokenizer = Tokenizer(models.WordPiece(unk_token=special[3]))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(
            vocab_size=subwords, special_tokens=special, show_progress=False
        )
    else:
        special = ["<s>", "<pad>", "</s>", "<unk>"]
        tokenizer = Tokenizer(models.BPE(unk_token=special[3]))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.BpeTrainer(
            vocab_size=subwords, special_tokens=special, show_progress=False
        )
    tokenizer.train_from_iterator([*texts, "abcdefghijklmnopqrstuvwxyz"], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{special[0]} $A {special[2]}", special_tokens=[(special[0], 0), (special[2], 2)]
    )
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token=special[1])
    wrapped.save_pretrained(folder)

    sizes.setdefault("vocab_size", tokenizer.get_vocab_size())
    config = transformers.AutoConfig.for_model(
        architecture,
        max_position_embeddings=positions + 2 * (architecture == "xlm-roberta"),
        pad_token_id=1,
        **sizes,
    )
    torch.manual_seed(seed)
    model = transformers.AutoModel.from_config(config)
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):  # they start as zeros, which would hide a mistake
            torch.nn.init.normal_(parameter, std=0.05)
    model.save_pretrained(folder)
    return folder
