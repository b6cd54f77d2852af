import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import batched
from arduo_api.offsets import Offsets
from arduo_api.v1.common_pb2 import OFFSET_UNIT_UTF8, OFFSET_UNIT_UTF16

UNITS = [(OFFSET_UNIT_UTF8, "utf-8", 1), (OFFSET_UNIT_UTF16, "utf-16-le", 2)]


@given(st.text(min_size=1), st.sampled_from(UNITS), st.data())
def test_offsets_index_the_encoded_text(text, unit, data):
    kind, codec, width = unit
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    offsets = Offsets(text, kind)
    left, right = offsets.outward([start, end])
    assert text.encode(codec)[left * width : right * width].decode(codec) == text[start:end]
    assert offsets.inward((left, right)) == (start, end)


@pytest.mark.parametrize("span", [(1, 3), (2, 2), (3, 2), (0, 7)])
def test_a_span_that_is_no_span_is_refused(span):
    with pytest.raises(ArduoError) as caught:
        Offsets("\U0001f989 owl", OFFSET_UNIT_UTF16).inward(span)
    assert caught.value.reason is Reason.BAD_SPAN


@given(st.lists(st.integers(0, 30)), st.integers(1, 20))
def test_groups_keep_everything_within_the_budget(costs, budget):
    groups = list(batched(costs, budget, int))
    assert [cost for group in groups for cost in group] == costs
    assert all(sum(group) <= budget or len(group) == 1 for group in groups)
