from pathlib import Path

import pytest

from lgpe_cli.support.usercode import UserCode

HELPER = "def twice(a):\n    return 2 * a.sum(1)\n"
PROJECTS = {
    "a sibling": ("one/mine.py", "from helper_one import twice", ["one/helper_one.py"]),
    "its package": ("src/two/mine.py", "from two.helper import twice", ["src/two/helper.py", "src/two/__init__.py"]),
    "its namesake": ("three/three.py", "from three.helper import twice", ["three/helper.py"]),
    "one dot": ("four/mine.py", "from .helper import twice", ["four/helper.py"]),
    "two dots": ("five/nets/mine.py", "from ..helper import twice", ["five/helper.py", "five/nets/__init__.py"]),
    "the current folder": ("six/mine.py", "from helper_six import twice", ["helper_six.py"]),
}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(("file", "line", "others"), PROJECTS.values(), ids=PROJECTS)
def test_a_file_is_imported_as_in_its_project_and_packed_with_what_it_imports(lgpe, file, line, others):
    write(file, line)
    for name in others:
        write(name, HELPER if "helper" in name else "")
    ran = lgpe(f"encode path:2 --ape mine={file}:twice --pe mine")
    assert [row.split(",")[-1] for row in ran.out.splitlines()[1:]] == ["2.0", "2.0"], ran.err

    before = UserCode.load(f"{file}:twice").digest
    write(others[0], HELPER + "# Edited.\n")
    assert UserCode.load(f"{file}:twice").digest != before


def test_a_file_that_needs_nothing_of_its_package_does_not_run_it(lgpe):
    write("seven/__init__.py", "import missing_library")
    write("seven/mine.py", HELPER)
    assert lgpe("encode path:2 --ape mine=seven/mine.py:twice --pe mine").status == 0
