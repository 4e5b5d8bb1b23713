import inspect
import pickle
import pydoc

import pytest

import lgpe_cli as api
from lgpe_cli import InputError, testing
from lgpe_cli.api import public
from lgpe_cli.api.answer import Caller
from lgpe_cli.api.options import Running
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.runs.jobs import ALL_CORES
from lgpe_cli.support.options import option_group, setting

FUNCTIONS = [getattr(api, name) for name in api.__all__ if hasattr(public, name) and name.islower()]
FUNCTIONS += [getattr(testing, name) for name in testing.__all__]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_function_names_and_describes_every_keyword(function):
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert f"\n{parameter.name} : " in function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function
    with pytest.raises(InputError, match="unknown keyword 'nonsense'"):
        function(nonsense=1)


def test_help_shows_types_and_defaults_with_the_words_of_the_command(lgpe):
    shown, of_command = (" ".join(text.split()) for text in (pydoc.render_doc(api.census), lgpe("census --help").out))
    words = "Stop the tests after N rounds of refinement."
    assert f"rounds : int | Sequence[int] | None, default None {words}" in shown
    assert f"--rounds N {words}" in of_command
    assert ">>>" in shown and ">>>" not in of_command


def test_the_defaults_that_are_shown_are_those_that_apply():
    parameters = inspect.signature(api.compare).parameters.values()
    defaults = {own.name: own.default for own in parameters if own.kind is own.KEYWORD_ONLY}
    assert str(api.compare("cycle:6", "EwCW", **defaults)) == str(api.compare("cycle:6", "EwCW"))


def test_none_stands_for_a_default():
    assert api.census("claw", pe=None, model_arg=None, seed=None).classes == 1


def test_a_misspelt_keyword_gets_the_right_one():
    with pytest.raises(InputError, match="did you mean 'timeout'"):
        api.dimension("brec", time_out=3)


@pytest.mark.parametrize(
    "limit",
    [
        *({"jobs": jobs} for jobs in (0, -2, 1.5)),
        *({"timeout": seconds} for seconds in (0, float("nan"), "3")),
        *({"rounds": rounds} for rounds in (-1, 1.5, [1, float("inf")], "2")),
        {"memory": "much"},
    ],
)
def test_a_number_that_is_out_of_range_is_refused(limit):
    with pytest.raises(InputError, match=f"{next(iter(limit))}= takes a"):
        api.compare("Bw", "Bw", **limit)


def test_minus_one_job_means_all_cores_and_memory_may_be_text(lgpe):
    execution = Running(jobs=-1, memory="2kB").execution(Caller())
    assert (execution.jobs, execution.memory) == (ALL_CORES, 2000)
    assert lgpe("census claw --jobs -1").status == 0


def test_a_list_of_transforms_is_one_chain_and_a_list_of_lists_is_several():
    def chains(transform):
        return [row["transform"] for row in api.compare("claw", "path:4", "1-wl", transform=transform).rows]

    assert chains(["line", "complement"]) == ["line,complement"]
    assert chains([["line"], ["complement"]]) == ["line", "complement"]


def test_a_new_option_of_a_model_enters_the_key_of_a_saved_result_once_it_is_given():
    @option_group
    class WithOneMore(ModelOptions):
        shape: str = setting("A new option.", default="round")

    assert WithOneMore().key == WithOneMore(shape="round").key == ""
    assert WithOneMore(shape="square").key == "shape='square'"
