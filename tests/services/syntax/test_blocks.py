import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.v1 import tree_pb2 as tree
from arduo_services.syntax.blocks import LONGEST_BLOCK, blocks

PROSE = (
    "When Mary Okafor reached Port Talbot on Tuesday she found that Dr. Reyes and I had already "
    "left for North Wales, taking Jonathan's maps with us."
)


def texts(text, splitting=tree.SPLITTING_AUTOMATIC):
    return [block.text for block in blocks(text, splitting)]


@given(st.text("aB .-\n\r\t\u00a0\u2028\u2029\x1c\x85"), st.sampled_from(tree.Splitting.values()))
def test_blocks_hold_all_but_white_space(text, splitting):
    if text.strip():
        found = list(blocks(text, splitting))
        assert all(text[b.start : b.start + len(b.text)] == b.text == b.text.strip() for b in found)
        assert " ".join(block.text for block in found).split() == text.split()


@pytest.mark.parametrize("width", range(24, 100))
def test_a_hard_wrapped_sentence_stays_whole(width):
    assert len(texts(textwrap.fill(PROSE, width))) == 1


@pytest.mark.parametrize(
    "lines",
    [
        ["Field Notes", "The herons left in March."],
        ["A year on the northern marsh", "The herons left."],
        ["You will need:", "- a kiln", "- some clay", "1. Wedge it.", "2) Throw it."],
        [f"soup number {number}" for number in range(30)],
        ["Home", "About us", "Contact"],
    ],
)
def test_headings_and_list_items_stand_alone(lines):
    assert texts("\n".join(lines)) == texts("\r\n".join(lines)) == lines


def test_a_wrapped_list_item_stays_whole():
    item = "- a kiln that is large enough to hold the\n  whole of a day's work"
    assert texts(f"{item}\n- clay") == [item, "- clay"]


def test_either_reading_of_a_line_break_can_be_forced():
    assert texts("The kiln\ncooled.", tree.SPLITTING_LINE_BREAK_ENDS) == ["The kiln", "cooled."]
    assert len(texts("Field Notes\nThe herons left.", tree.SPLITTING_LINE_BREAK_IS_SPACE)) == 1
    assert len(texts("one\n \ntwo", tree.SPLITTING_LINE_BREAK_IS_SPACE)) == 2


@pytest.mark.parametrize(
    ("unit", "marked"), [("The kiln cooled. ", False), ("on and ", True), ("x", True)]
)
def test_a_long_paragraph_is_cut_between_sentences_or_else_marked(unit, marked):
    found = list(blocks(unit * (3 * LONGEST_BLOCK // len(unit)), tree.SPLITTING_AUTOMATIC))
    assert max(len(block.text) for block in found) <= LONGEST_BLOCK
    assert found[0].cut_after == found[1].cut_before == marked
