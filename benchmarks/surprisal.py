"""Surprisal against transformers and minicons: `python -m benchmarks.surprisal [MODEL...]`.

Each tool runs in a process of its own, so that its peak memory is its own. With `--cpu-time`,
rates count processor time, which suits one core of a busy machine.
"""

import argparse
import math
import multiprocessing
import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain

import numpy as np

from arduo_services.inference.batching import cores

MODELS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
WORKLOADS = {"sentences": (96, 1), "passages": (8, 10), "long passages": (2, 32)}
"""How many texts each has, and how many sentences are in a text. All fit in GPT-2's window."""
PEER_BATCHES = {"sentences": 16, "passages": 4, "long passages": 1}
"""Texts in a batch, which are sorted by length. Other sizes were no faster."""


def workloads() -> dict[str, list[str]]:
    from benchmarks.corpus import sentences

    unused = iter(sentences(sum(count * size for count, size in WORKLOADS.values())))
    return {
        name: sorted((" ".join(next(unused) for _ in range(size)) for _ in range(count)), key=len)
        for name, (count, size) in WORKLOADS.items()
    }


def arduo_scorer(name: str, corrected: bool = True):
    from arduo_api.call import Call
    from arduo_api.v1.embedding_pb2 import SurprisalRequest
    from arduo_services.embedding.registry import Registry
    from arduo_services.embedding.service import EmbeddingHandler
    from arduo_services.runtime.store import Store

    service = EmbeddingHandler(Registry(Store(), "cpu"))

    def score(texts: list[str], _: int) -> list[float]:
        request = SurprisalRequest(language_model=name, no_boundary_correction=not corrected)
        for text in texts:
            spans = [{"start": w.start(), "end": w.end()} for w in re.finditer(r"\S+", text)]
            request.passages.add(text=text, spans=spans)
        return [bits for reply in service.surprisal(request, Call()) for bits in reply.surprisal]

    return score


def transformers_scorer(name: str):
    """The plain sum over each word's subwords, with no correction and no entropy."""
    import torch
    import transformers

    torch.set_num_threads(cores())
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def score(texts: list[str], size: int) -> list[float]:
        words = []
        for first in range(0, len(texts), size):
            batch = [tokenizer.bos_token + text for text in texts[first : first + size]]
            encoded = tokenizer(batch, padding=True, return_tensors="pt")
            logits = model(**encoded, use_cache=False).logits[:, :-1]
            following = encoded["input_ids"][:, 1:, None]
            bits = (logits.logsumexp(2) - logits.gather(2, following)[..., 0]) / math.log(2)
            for row, length in enumerate(encoded["attention_mask"].sum(1).tolist()):
                subwords = encoded.tokens(row)[1:length]
                starts = [n for n, subword in enumerate(subwords) if n == 0 or subword[0] == "Ġ"]
                words += np.add.reduceat(bits[row, : length - 1].double().numpy(), starts).tolist()
        return words

    return score


def minicons_scorer(name: str):
    """Each subword's surprisal, with the correction and no entropy."""
    import torch
    from minicons.scorer import IncrementalLMScorer

    torch.set_num_threads(cores())
    scorer = IncrementalLMScorer(name, "cpu", dtype=torch.float32)
    options = {"surprisal": True, "base_two": True, "bos_token": True, "bow_correction": True}

    def score(texts: list[str], size: int) -> list[float]:
        batches = [texts[first : first + size] for first in range(0, len(texts), size)]
        scored = [text for batch in batches for text in scorer.token_score(batch, **options)]
        return [bits for text in scored for _, bits in text]

    return score


SCORERS = {
    "Arduo": arduo_scorer,
    "transformers": transformers_scorer,
    "minicons": minicons_scorer,
}


def measure(tool: str, name: str, texts: dict[str, list[str]], clock):
    """Words a second on each workload, peak bytes of memory, and the values."""
    score = SCORERS[tool](name)
    score(["Owls hunt at dusk."], 1)
    rates, values = [], []
    for workload, part in texts.items():
        started = clock()
        values += score(part, PEER_BATCHES[workload])
        rates.append(sum(len(text.split()) for text in part) / (clock() - started))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rates, peak if sys.platform == "darwin" else peak * 1024, values


def export(name: str) -> None:
    arduo_scorer(name)([], 1)


def uncorrected(name: str, texts: dict[str, list[str]]) -> list[float]:
    return arduo_scorer(name, corrected=False)(list(chain(*texts.values())), 1)


def apart(function, *arguments):
    """Calls it in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--cpu-time", action="store_true")
    options = parser.parse_args()
    texts, clock = workloads(), time.process_time if options.cpu_time else time.perf_counter
    for name in options.models:
        apart(export, name)
        results = {tool: apart(measure, tool, name, texts, clock) for tool in SCORERS}
        print(f"| `{name}`, words a second |", " | ".join(WORKLOADS), "| peak memory |")
        print("|---" * (len(WORKLOADS) + 2) + "|")
        for tool, (rates, peak, _) in results.items():
            print(f"| {tool} |", *(f"{rate:,.0f} |" for rate in rates), f"{peak / 1e9:.1f} GB |")
        plain, expected = apart(uncorrected, name, texts), results["transformers"][2]
        error = np.abs(np.subtract(plain, expected)).max()
        print(f"\nLargest difference from transformers in {len(plain):,} words: {error:.1e} bits\n")


if __name__ == "__main__":
    main()
