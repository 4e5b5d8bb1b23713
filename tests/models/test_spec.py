import subprocess
import sys

import pytest

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError


@pytest.mark.parametrize(
    ("model", "pe", "ceiling"),
    [
        ("ppgn", None, "3-wl"),
        ("ppgn", "rd", "rd-3wl"),
        ("gin", None, "1-wl"),
        ("gin", "rwse:8", "rwse:8+adj-wl"),
        ("rpe-gt", "spd+rd", "spd+rd-wl"),
        ("egn-ape-gt", "rd", "rd+identity-2wl"),
        ("egn-ape-gt", "mine", "mine+mine.T+identity-2wl"),
        ("ape-gt", "rwse", "rwse"),
        ("deepset-rpe-gt", "hkdiag", "hkdiag"),
        ("ape-gt", "spe", "eigenspaces-wl"),
        ("rpe-gt", "rd+lappe", None),
    ],
)
def test_each_model_names_its_ceiling(model, pe, ceiling):
    spec = ModelSpec.parse("pairs", model, pe, custom=[UserEncoding("mine", lambda a: a)])
    assert spec.ceiling([families.cycle(3)]) == ceiling


def test_on_digraphs_the_ceiling_of_an_egn_includes_the_transpose():
    arc = Graph.from_edges(2, [(0, 1)], directed=True)
    assert ModelSpec.parse("pairs", "egn-ape-gt", "adj").ceiling([arc]) == "adj+adj.T+identity-2wl"


@pytest.mark.parametrize(
    ("model", "pe", "changes", "message"),
    [
        ("gcn", None, {}, "unknown model 'gcn'; choose from: ppgn"),
        ("rpe-gt", None, {}, "was given no --pe"),
        ("ape-gt", "rd", {}, "takes an absolute encoding, and was given a relative"),
        ("rpe-gt", "eigenspaces", {}, "--pe spe"),
        ("rpe-gt", "rd+spe", {}, "cannot be stacked"),
        ("rpe-gt", "rd", {"width": 30}, "multiple of the 4 heads"),
        ("gin", None, {"batch": 3}, "holds pairs"),
        ("gin", None, {"dtype": "half"}, "unknown dtype"),
        ("gin", None, {"depth": 3}, "unknown setting 'depth'"),
        ("gin", None, {"heads": "two"}, "heads must be an integer"),
        ("gin", None, {"dropout": 1}, "dropout cannot be 1"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(model, pe, changes, message):
    with pytest.raises(InputError, match=message):
        ModelSpec.parse("pairs", model, pe, changes=changes)


def test_the_digest_follows_every_setting_and_the_users_code(tmp_path):
    def digest(body="pass", **how):
        (tmp_path / "m.py").write_text(f"def f(): {body}")
        return ModelSpec.parse("pairs", f"{tmp_path}/m.py:f", **how).digest

    changed = [digest(), digest("1"), digest(pe="rd"), digest(preset="paper"), digest(arguments={"k": 1})]
    assert len(set(changed)) == 5
    assert digest() == changed[0]


def test_the_commands_and_the_catalogue_load_without_torch():
    code = "import sys, lgpe_cli.cli.main, lgpe_cli.networks.catalogue; print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
