import inspect
import pydoc
from dataclasses import fields

import pytest

import lgpe_cli as api
from lgpe_cli import InputError, testing
from lgpe_cli.api import keywords
from lgpe_cli.formats import ReadOptions
from lgpe_cli.models.options import ModelOptions

FUNCTIONS = [getattr(module, name) for module in (api.api, testing) for name in module.__all__ if name.islower()]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_signature_names_every_keyword(function):
    assert all(own.kind is not own.VAR_KEYWORD for own in inspect.signature(function).parameters.values())
    with pytest.raises(InputError, match="unknown keyword 'nonsense'"):
        function(nonsense=1)


def test_help_shows_the_keywords_with_their_defaults():
    shown = pydoc.render_doc(api.run_pairs)
    assert all(keyword in shown for keyword in ("part=None", "jobs=1", "simplify=False", "like=None", "weights='all'"))


def test_the_groups_have_every_option_of_the_readers_and_the_models():
    assert {own.name for own in fields(ReadOptions)} - {"for_models"} <= set(keywords.TestingItems.__annotations__)
    assert {own.name for own in fields(ModelOptions)} <= set(keywords.Asking.__annotations__)


def test_the_defaults_that_are_shown_are_those_that_apply():
    parameters = inspect.signature(api.compare).parameters.values()
    defaults = {own.name: own.default for own in parameters if own.kind is own.KEYWORD_ONLY}
    assert str(api.compare("cycle:6", "EwCW", **defaults)) == str(api.compare("cycle:6", "EwCW"))


def test_a_misspelt_keyword_gets_the_right_one():
    with pytest.raises(InputError, match="did you mean 'timeout'"):
        api.dimension("brec", time_out=3)


@pytest.mark.parametrize(
    "limit",
    [{"jobs": 0}, {"jobs": 1.5}, {"timeout": 0}, {"timeout": float("nan")}, {"timeout": "3"}, {"memory": "8GB"}],
)
def test_a_limit_that_is_none_is_refused(limit):
    with pytest.raises(InputError, match=f"{next(iter(limit))} is a"):
        api.compare("Bw", "Bw", **limit)


def test_a_refusal_advises_keywords():
    with pytest.raises(InputError, match="matrix=True compares two tests"):
        api.demo("1-wl", matrix=True)
    with pytest.raises(InputError, match="ids= takes ids"):
        api.demo("1-wl", ids="first")
