"""Trains Stanza pipelines offline: tiny ones for tests, and stand-ins of full size for timing."""

import argparse
import logging
from pathlib import Path

import torch
from stanza.models import lemmatizer, mwt_expander, parser, tagger, tokenizer
from stanza.models.common.char_model import CharacterLanguageModel, build_charlm_vocab
from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
from stanza.utils.datasets import conllu_to_text, contract_mwt, prepare_tokenizer_data

SIZES = ("tiny", "fast", "full")
"""The last two have Stanza's default sizes and next to no training; "full" adds character models."""


def train(gold: Path, language: str, folder: Path, size: str) -> None:
    own = folder / language
    (work := folder / "work").mkdir(parents=True)
    text, labels, multiword, joined = (str(work / n) for n in ("txt", "labels", "json", "conllu"))
    conllu_to_text.main([str(gold), text])
    prepare_tokenizer_data.main([text, str(gold), "-o", labels, "-m", multiword])
    contract_mwt.contract_mwt(str(gold), joined)

    def run(module, processor: str, *options: object) -> None:
        common = ["--shorthand", f"{language}_made", "--cpu", "--save_name", "default.pt"]
        module.main([*common, "--save_dir", str(own / processor), *map(str, options)])

    files = ["--txt_file", text, "--label_file", labels, "--mwt_json_file", multiword]
    files += ["--dev_txt_file", text, "--dev_label_file", labels]
    small = ["--max_seqlen", 100, "--batch_size", 8] if size == "tiny" else []
    run(tokenizer, "tokenize", "--lang", language, *files, "--steps", 400, *small)
    learn = ["--train_file", gold, "--eval_file"]
    run(mwt_expander, "mwt", "--lang", language, *learn, joined, "--gold_file", gold, "--dict_only")
    run(lemmatizer, "lemma", *learn, gold, "--dict_only")
    if size == "tiny":
        network = ["--no_pretrain", "--no_char", "--hidden_dim", 32, "--max_steps", 100]
        network += ["--deep_biaff_hidden_dim", 32, "--dropout", 0]
    else:
        network = ["--max_steps", 2, "--eval_interval", 2, *_untrained_inputs(text, own, size)]
    run(tagger, "pos", "--lang", language, *learn, gold, *network, "--batch_size", 32)
    run(
        parser,
        "depparse",
        "--lang",
        language,
        *learn,
        gold,
        *network,
        "--batch_size",
        250,
        "--no_checkpoint",
    )
    (folder / "resources.json").write_text("{}")


def _untrained_inputs(text: str, own: Path, size: str) -> list[object]:
    words = sorted(set(Path(text).read_text().lower().split()))
    vocabulary = PretrainedWordVocab(words, lower=True)
    vectors = torch.randn(len(vocabulary), 100)
    Pretrain(vocab=vocabulary, emb=vectors).save(str(own / "vectors.pt"))
    options: list[object] = ["--wordvec_pretrain_file", own / "vectors.pt"]
    if size == "full":
        sizes = {"char_emb_dim": 100, "char_hidden_dim": 1024, "char_num_layers": 1}
        sizes |= {"char_dropout": 0, "char_rec_dropout": 0}
        options += ["--charlm", "--charlm_shorthand", "made"]
        for way in ("forward", "backward"):
            characters = {"char": build_charlm_vocab(text)}
            model = CharacterLanguageModel(sizes, characters, is_forward_lm=way == "forward")
            model.save(str(own / f"{way}.pt"))
            options += [f"--charlm_{way}_file", own / f"{way}.pt"]
    return options


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("gold", type=Path)
    options.add_argument("language")
    options.add_argument("folder", type=Path)
    options.add_argument("size", choices=SIZES)
    logging.disable(logging.WARNING)
    train(**vars(options.parse_args()))


if __name__ == "__main__":
    main()
