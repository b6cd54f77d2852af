"""The scorer as a stage of the user's own Ray Data pipeline."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, Unpack

import pyarrow as pa

from arduo.batch import devices
from arduo.batch.cluster import imported_ray
from arduo.batch.job import Job, JobOptions
from arduo.batch.shipment import Shipment
from arduo.batch.worker import Worker
from arduo.options.commands import SCORER
from arduo.options.keywords import ScorerKeywords
from arduo.readers.items import Inputs, Item, text_item
from arduo.wiring import Services
from arduo_api.errors import ArduoError, Reason, quoted

_ROW = "row in the batch"


def scorer(
    text_column: str = "text",
    level: str = "document",
    model: str | Sequence[str] = (),
    **options: Unpack[ScorerKeywords],
) -> type:
    """A class for `Dataset.map_batches`. Each row of results has its input's columns, then its own.

    Call it once Ray has started. The options are those of `Client` and of `Client.score`. An input
    column whose name the results take gets `input_` before it.
    """
    SCORER.check_keywords(options)
    if not imported_ray().is_initialized():
        raise ArduoError(
            Reason.BAD_REQUEST, "start Ray first, as in `with arduo.batch.private_ray():`"
        )
    chosen = JobOptions.of({**options, "level": level, "model": model})
    with closing(Services(devices.for_driver(chosen.setup))) as services:
        job = Job(chosen, services, Inputs([Item("", "a")], keep=[_ROW]), [pa.int64()])
        shipment = Shipment.of(job, services)

    class Scorer:
        def __init__(self) -> None:
            given = imported_ray().get_runtime_context().get_assigned_resources()
            cpus = max(1, int(given.get("CPU", 1)))
            self._worker = Worker(job, shipment, cpus, given.get("GPU", 0))

        def __call__(self, batch: Any) -> pa.Table:
            from ray.data.block import BlockAccessor

            table = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()
            if text_column not in table.column_names:
                raise ArduoError(
                    Reason.BAD_INPUT, f"the data set has no column {quoted(text_column)}"
                )
            texts = enumerate(table[text_column].to_pylist())
            scores = self._worker.run([text_item("", text, (row,)) for row, text in texts])
            if isinstance(scores, ArduoError):
                raise scores
            joined, scores = table.take(scores[_ROW]), scores.drop_columns(["id", _ROW])
            taken = set(scores.column_names)
            joined = joined.rename_columns(
                [f"input_{name}" if name in taken else name for name in joined.column_names]
            )
            for name in scores.column_names:
                joined = joined.append_column(name, scores[name])
            return joined

    return Scorer
