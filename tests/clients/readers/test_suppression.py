import re

import pytest

from arduo.readers.suppression import Suppression
from tests.clients.readers.prose.helpers import read

RULES = ("passive", "idiom")


def checked(source, kind, rule="passive"):
    """The words on which a finding of this rule would be shown."""
    prose = read(source, kind)
    suppression = Suppression(prose, RULES)
    words = re.finditer(r"\b[A-Z]\b", prose.text)
    return "".join(word[0] for word in words if not suppression.hides(rule, word.start()))


@pytest.mark.parametrize(
    ("kind", "source", "wanted"),
    [
        ("md", "A\n\n<!-- arduo off -->\nB\n\nC\n\n<!-- arduo on -->\n\nD", "AD"),
        ("md", "A\r\n\r\n<!--Arduo: skip-->\r\n\r\nB\r\nC\r\n\r\nD", "AD"),
        ("md", "A <!-- arduo off -->B<!-- arduo on --> C", "AC"),
        ("md", "<!-- arduo skip --> A\n\nB", "B"),
        ("md", "- A\n  <!-- arduo skip -->\n- B\n- C", "AC"),
        ("md", "> A\n>\n> <!-- arduo off -->\n> B\n\nC", "A"),
        ("md", "A\n\n<!-- arduo skip -->", "A"),
        ("md", "<!-- arduo off idiom -->\nA", "A"),
        ("md", "<!-- arduo off -->\nA\n\n<!-- arduo on idiom,passive -->\nB", "B"),
        ("md", "```\n<!-- arduo off -->\n```\nA `<!-- arduo off -->` B\n\n    <!-- arduo off -->\nC", "ABC"),
        ("md", "<!-- arduous off -->\nA", "A"),
        ("mdx", "A\n\n{/* arduo skip */}\n\nB\n\nC", "AC"),
        ("html", "<p>A<!-- arduo off --><p>B &amp; C<!-- arduo on --><p>D", "AD"),
        ("html", "<!-- arduo skip --><!doctype html><h1>A</h1><p>B", "B"),
        ("html", "<script>'<!-- arduo off -->'</script><p title='<!-- arduo off -->'>A", "A"),
    ],
)  # fmt: skip
def test_comments_switch_rules_off(kind, source, wanted):
    assert checked(source, kind) == wanted


def test_only_a_block_with_every_rule_off_is_left_out_of_the_level():
    source = (
        "<!-- arduo skip -->\nA `x`\n\n<!-- arduo skip idiom -->\nB `y`\n\nC <!-- arduo off --> D"
    )
    prose = Suppression(read(source, "md"), RULES).remaining_prose()
    assert (prose.text, prose.literals) == ("   \n\nB y\n\nC D", [(7, 8)])


def test_a_comment_that_is_not_understood_is_reported_and_hides_nothing():
    source = "<!-- arduo of -->\nA\n\n<!-- arduo off pasive -->\nB"
    first, second = Suppression(read(source, "md"), RULES).problems
    assert first.startswith("1: ") and second.startswith("4: there is no rule 'pasive'")
    assert checked(source, "md") == "AB"
