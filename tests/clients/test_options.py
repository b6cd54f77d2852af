"""One declaration gives a flag, its help, its default and a typed keyword."""

import inspect
import pickle
import sys

import pytest

import arduo
from arduo.cli.arguments import build_parser
from arduo.options import BinOptions, MethodOptions, generate, keywords, pick
from arduo.options.commands import COMMANDS
from tests.helpers import run


def test_the_typed_keywords_are_up_to_date():
    assert generate.PATH.read_text() == generate.source(), "run python -m arduo.options.generate"


@pytest.mark.parametrize("name", [name for name, own in COMMANDS.items() if own.in_python])
def test_a_function_takes_each_option_of_its_command(name):
    function = getattr(arduo.Client, name, None) or getattr(arduo, name)
    typed = getattr(keywords, f"{name.title()}Keywords").__annotations__
    parameters = inspect.signature(function).parameters
    assert not typed.keys() & parameters.keys()
    assert COMMANDS[name].options().keys() <= typed.keys() | parameters.keys()


def test_flags_and_keywords_give_the_same_options():
    flags = "evaluate a.csv --features length word --regressor svr --learning-rate 1e-3 --bins 10"
    parsed = vars(build_parser().parse_args(flags.split()))
    given = {"features": ["length", "word"], "regressor": "svr", "learning_rate": 1e-3, "bins": 10}
    for kind in (MethodOptions, BinOptions):
        assert pick(kind, parsed) == pick(kind, given) != kind()


def test_an_unknown_keyword_is_refused_with_the_known_ones(client):
    with pytest.raises(TypeError, match=r"unknown option 'text_colum'.*text_column"):
        client.score("Owls hunt.", text_colum="body")


def test_a_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(arduo.parse))("Owls hunt")["form"].tolist() == ["Owls", "hunt"]


def test_help_imports_nothing_heavy():
    program = (
        "import sys; from arduo.cli.arguments import build_parser; build_parser().format_help(); "
        "print(sorted({'numpy', 'google.protobuf', 'rich'} & set(sys.modules)))"
    )
    assert run("-c", program, command=[sys.executable]).stdout == "[]\n"


def test_every_option_says_what_it_is_for():
    for command in COMMANDS.values():
        for name, (_, field) in command.options().items():
            assert field.metadata["flag"].help, name
