import grpc
import pytest

from arduo_api.trees import offset_fault, sentence_error
from arduo_api.v1 import parser_pb2 as pb
from arduo_api.v1 import parser_pb2_grpc, tree_pb2
from tests.contract.common import INVALID, OWLS, UNITS, assert_standard, failure

PROCESS = "syntax"


@pytest.fixture
def parser(channel):
    return parser_pb2_grpc.ParserServiceStub(channel)


@pytest.fixture
def info(parser):
    return parser.Info(pb.ParserServiceInfoRequest())


def documents(parser, *texts, **options):
    """Each as one piece."""
    found, continues = [], False
    for reply in parser.Parse(pb.ParseRequest(texts=texts, **options)):
        for piece in reply.pieces:
            if not continues:
                found.append(tree_pb2.DocumentPiece())
            found[-1].MergeFrom(piece)
            continues = piece.continues
    assert len(found) == len(texts) and not continues
    return found


def test_info(channel, info):
    assert_standard(channel, "ParserService", info)
    assert info.parser.ref.fingerprint and info.language
    assert "root" in info.labels.deprels


def test_trees_are_sound_and_index_the_text(parser, info):
    text = "The kiln cooled.\n\nWe can’t  open it. Café, 3 herons"
    (document,) = documents(parser, text)
    assert len(document.sentences) >= 2
    for sentence in document.sentences:
        assert not sentence_error(sentence) and not offset_fault(sentence)
        assert text[sentence.start : sentence.end] == sentence.text
        assert set(sentence.deprels) <= set(info.labels.deprels)
        assert set(sentence.upos) <= {tag.upos for tag in info.labels.tags}
    assert "".join("".join(s.text.split()) for s in document.sentences) == "".join(text.split())
    assert len(documents(parser, text, splitting=tree_pb2.SPLITTING_NONE)[0].sentences) == 1


@pytest.mark.parametrize("unit", UNITS)
def test_offsets_count_the_callers_unit(parser, unit):
    last = documents(parser, OWLS, offset_unit=unit)[0].sentences[-1]
    assert (last.starts[-1], last.ends[-1]) == (UNITS[unit][0][-1], UNITS[unit][1][-1])


def test_a_bad_text_fails_alone_and_changes_no_other(parser):
    found = documents(parser, "Owls hunt.", " \n", "Wrens sing.")
    assert [document.error.reason for document in found] == ["", "EMPTY_TEXT", ""]
    assert found[2].sentences == documents(parser, "Wrens sing.")[0].sentences


def test_a_huge_sentence_is_split_at_the_stated_limit(parser, info):
    most = info.service.limits["max_sentence_words"]
    (document,) = documents(parser, "cart " * 2 * most, splitting=tree_pb2.SPLITTING_NONE)
    assert all(len(s.forms) <= most and s.split_at_limit for s in document.sentences)


def test_bad_requests_get_a_status_with_a_reason(parser, info):
    def refused(**fields):
        return failure(parser.Parse(pb.ParseRequest(**{"texts": ["Owls hunt."]} | fields)))

    assert refused(language="zz") == (grpc.StatusCode.FAILED_PRECONDITION, "UNSUPPORTED_LANGUAGE")
    assert refused(offset_unit=99) == (INVALID, "BAD_REQUEST")
    assert refused(texts=[""] * (info.service.limits["max_request_items"] + 1)) == (
        INVALID,
        "TOO_LARGE",
    )
