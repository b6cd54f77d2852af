"""The keywords of each function of the API. Written by `python -m arduo.options.generate`."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from arduo.options.declaration import Names, PathName


class ClientKeywords(TypedDict, total=False):
    server: str | None
    syntax: str | None
    embedding: str | None
    parser: PathName | None
    lang: str | None
    download: bool
    device: Literal["auto", "cpu", "cuda", "webgpu"] | None
    tls: bool
    tls_ca: PathName | None
    tls_cert: PathName | None
    tls_key: PathName | None
    token_file: PathName | None
    insecure: bool


class ConnectKeywords(TypedDict, total=False):
    syntax: str | None
    embedding: str | None
    parser: PathName | None
    lang: str | None
    download: bool
    device: Literal["auto", "cpu", "cuda", "webgpu"] | None
    tls: bool
    tls_ca: PathName | None
    tls_cert: PathName | None
    tls_key: PathName | None
    token_file: PathName | None
    insecure: bool


class ScorerKeywords(ClientKeywords, total=False):
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    reasons: Literal["words", "numbers", "none"]
    split: bool
    open_only: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]


class ScoreKeywords(ClientKeywords, total=False):
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    reasons: Literal["words", "numbers", "none"]
    split: bool
    open_only: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class CheckKeywords(ClientKeywords, total=False):
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    ignore: Names
    known_words: Names
    known_words_file: Names
    exclude: Names
    config: PathName | None
    no_config: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class VocabularyKeywords(ClientKeywords, total=False):
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    known_words: Names
    known_words_file: Names
    exclude: Names
    config: PathName | None
    no_config: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class CompareKeywords(ClientKeywords, total=False):
    measure: str | None
    tolerance: float | None
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    split: bool
    open_only: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None


class RankKeywords(ClientKeywords, total=False):
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    reasons: Literal["words", "numbers", "none"]
    open_only: bool
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class ParseKeywords(ClientKeywords, total=False):
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class ProfileKeywords(ClientKeywords, total=False):
    lm: PathName | None
    no_boundary_correction: bool
    lm_window: int | None
    lags: int | None
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class EmbedKeywords(ClientKeywords, total=False):
    encoder: PathName | None
    pooling: Literal["mean", "cls", "target"]
    layers: str | int | Sequence[int] | None
    precision: Literal["fp32", "fp16", "int8"] | None
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class TrainKeywords(ClientKeywords, total=False):
    replace: bool
    epochs: int | None
    patience: int | None
    dev_share: float | None
    learning_rate: float | None
    batch_size: int | None
    seed: int
    features: str | Sequence[str | Sequence[str]]
    regressor: Names
    base: str | None
    encoder: Names
    precision: Literal["fp32", "fp16", "int8"] | None
    finetune: bool
    raters: Names
    agreement: int | None
    group: str | None
    level: Literal["sentence", "word", "document"] | None
    words: str | None
    drop_missing: bool
    material: PathName | None
    trees: PathName | None
    lm: PathName | None
    no_boundary_correction: bool
    lm_window: int | None
    no_split: bool
    higher_is_easier: Names
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None


class FinetuneKeywords(ClientKeywords, total=False):
    replace: bool
    epochs: int | None
    patience: int | None
    dev_share: float | None
    learning_rate: float | None
    batch_size: int | None
    seed: int
    raters: Names
    agreement: int | None
    group: str | None
    level: Literal["sentence", "word", "document"] | None
    words: str | None
    drop_missing: bool
    material: PathName | None
    trees: PathName | None
    no_split: bool
    higher_is_easier: Names
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None


class EvaluateKeywords(ClientKeywords, total=False):
    model: str | None
    allow_seen: bool
    folds: int | None
    baseline: Names
    predictions: PathName | None
    bins: int | str | Sequence[int] | None
    bin_reach: int | None
    epochs: int | None
    patience: int | None
    dev_share: float | None
    learning_rate: float | None
    batch_size: int | None
    seed: int
    features: str | Sequence[str | Sequence[str]]
    regressor: Names
    base: str | None
    encoder: Names
    precision: Literal["fp32", "fp16", "int8"] | None
    finetune: bool
    raters: Names
    agreement: int | None
    group: str | None
    level: Literal["sentence", "word", "document"] | None
    words: str | None
    drop_missing: bool
    material: PathName | None
    trees: PathName | None
    lm: PathName | None
    no_boundary_correction: bool
    lm_window: int | None
    no_split: bool
    higher_is_easier: Names
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None


class CorrelateKeywords(ClientKeywords, total=False):
    features: str | Sequence[str | Sequence[str]]
    control: Names
    correction: Literal["holm", "fdr"]
    bins: int | str | Sequence[int] | None
    bin_reach: int | None
    raters: Names
    agreement: int | None
    group: str | None
    level: Literal["sentence", "word", "document"] | None
    words: str | None
    drop_missing: bool
    material: PathName | None
    trees: PathName | None
    lm: PathName | None
    no_boundary_correction: bool
    lm_window: int | None
    no_split: bool
    higher_is_easier: Names
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None


class ProbeKeywords(ClientKeywords, total=False):
    precision: Literal["fp32", "fp16", "int8"] | None
    layers: str | int | Sequence[int] | None
    pooling: Literal["cls", "mean"]
    folds: int | None
    alpha: float | None
    seed: int
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class BatchKeywords(ClientKeywords, total=False):
    job: Literal["score", "profile", "embed"]
    level: Literal["document", "sentence", "word"] | None
    features: Literal["all", "profiling-ud", "readability"]
    workers: int | None
    cpus_per_worker: int
    gpus_per_worker: float
    shard_rows: int | None
    ray_address: str | None
    model: Names
    reader: Literal["A1", "A2", "B1", "B2", "C1", "C2"] | None
    reasons: Literal["words", "numbers", "none"]
    split: bool
    open_only: bool
    encoder: PathName | None
    pooling: Literal["mean", "cls", "target"]
    layers: str | int | Sequence[int] | None
    precision: Literal["fp32", "fp16", "int8"] | None
    lm: PathName | None
    no_boundary_correction: bool
    lm_window: int | None
    lags: int | None
    no_split: bool
    line_breaks: Literal["auto", "end", "space"]
    format: str | None
    encoding: str
    markup: Literal["md", "html"] | None
    whole_page: bool
    sheet: str | None
    columns: Names
    text_column: str | None
    id_column: str | None
    target_column: str | None
    word_column: str | None
    sentence_by: Names
    passage_by: Names
    position_column: str | None
    keep: Names


class ServeKeywords(TypedDict, total=False):
    http_port: int | None
    allow_host: Names
    allow_origin: Names
    lm: Names
    parsers: Names
    tls_client_ca: PathName | None
    allow_training: bool
    max_calls: int | None
    health_port: int | None
    metrics_port: int | None
    syntax: str | None
    embedding: str | None
    parser: PathName | None
    lang: str | None
    download: bool
    device: Literal["auto", "cpu", "cuda", "webgpu"] | None
    tls: bool
    tls_ca: PathName | None
    tls_cert: PathName | None
    tls_key: PathName | None
    token_file: PathName | None


class ModelsKeywords(ClientKeywords, total=False):
    pass
