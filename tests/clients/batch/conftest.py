import pandas as pd
import pytest

from tests.helpers import TEXTS, judged


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """240 rows, some bad, with a repeated id and a column whose type shows late."""
    texts = [*judged(233)["text"], *TEXTS]
    rows = pd.DataFrame({"id": [f"{n % 200:03}" for n in range(240)], "text": texts})
    rows["stars"] = pd.Series([None] * 100 + [3] * 100 + [2.5] * 40, dtype=object)
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl.gz"
    rows.to_json(path, orient="records", lines=True)
    return path
