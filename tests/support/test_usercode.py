import sys
from pathlib import Path

import pytest

from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.usercode import running_user_code


@pytest.mark.parametrize("failure", [RunError, InputError])
def test_leaving_the_program_is_a_failed_run_that_names_the_line(failure):
    cause = r"mine failed: it called sys.exit\(0\) at test_usercode.py:\d+"
    with pytest.raises(RunError, match=cause), running_user_code("mine failed", failure):
        sys.exit(0)


def test_an_exception_is_told_in_one_line_and_printing_stays_out_of_the_result(capsys):
    cause = r"mine failed: KeyError at test_usercode.py:\d+"
    with pytest.raises(InputError, match=cause), running_user_code("mine failed", InputError):
        print("chatter")
        raise KeyError("a")
    assert capsys.readouterr() == ("", "chatter\n")


def test_a_failure_in_code_that_pytorch_geometric_wrote_names_the_line_that_called_it():
    import torch
    from torch_geometric.nn import GINEConv

    layer = GINEConv(torch.nn.Linear(1, 1))
    with pytest.raises(RunError, match=r"ValueError at test_usercode.py:\d+"), running_user_code("mine failed"):
        layer(torch.ones(2, 1), torch.tensor([[0], [1]]), torch.ones(1, 5))


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt, InputError, TimeoutError])
def test_what_is_no_fault_of_the_code_passes_through(error):
    with pytest.raises(error), running_user_code("mine failed", passing=(TimeoutError,)):
        raise error


def test_a_file_that_exits_as_it_is_imported_is_a_failed_run(lgpe):
    Path("script.py").write_text("import sys\nsys.exit(0)\n")
    ran = lgpe("encode petersen --rpe mine=script.py:encode --pe mine")
    assert (ran.status, ran.out) == (1, "")
    assert ran.err == "lgpe: script.py:encode cannot be imported: it called sys.exit(0) at script.py:2\n"


@pytest.mark.parametrize("line", ["encode petersen --pe mine", "compare cycle:6 prism:3 --test mine-wl"])
def test_an_encoding_that_exits_is_a_failed_run_that_names_it(lgpe, line):
    Path("mine.py").write_text("import sys\ndef encode(a):\n    sys.exit(0)\n")
    ran = lgpe(f"{line} --rpe mine=mine.py:encode")
    assert ran.status == 1 and "encoding mine" in ran.err and "sys.exit(0) at mine.py:3" in ran.err
