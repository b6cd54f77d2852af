import pytest

from arduo.readers.items import Inputs, Item
from arduo.readers.labels import label_values


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " -2 ", "1e3", "1.200"], [1.5, -2, 1000, 1.2]),
        (["1,5", "−0,25", "1,200"], [1.5, -0.25, 1.2]),
        (["1,200.5", "3.5"], [1200.5, 3.5]),
        (["1.200,5", "1\u00a0200,5"], [1200.5, 1200.5]),
        ([True, "FALSE", 0.1], [1, 0, 0.1]),
    ],
)
def test_numbers_as_spreadsheets_spell_them(cells, values):
    inputs = Inputs([Item("a", kept=(cell,)) for cell in cells], keep=["rating"])
    assert label_values(inputs) == [(value,) for value in values]
