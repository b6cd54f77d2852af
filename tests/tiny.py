from benchmarks.random_encoders import random_encoder
from tests.helpers import TEXTS

WINDOW = 64


def tiny_encoder(architecture, folder, text="", **options):
    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4}
    sizes |= {"intermediate_size": 128, "embedding_size": 32, "initializer_range": 0.08}
    return random_encoder(
        architecture, folder, [*TEXTS, *text.splitlines()], 400, **sizes, **options
    )
