"""What a run does about code of the user's that it cannot see in advance."""

from pathlib import Path

ADAPTER = "import sys\nsys.path.insert(0, 'src')\nfrom net import rule\n"
COUNTING = "def rule(g):\n    open('calls', 'a').write('x')\n    for v in g:\n        yield v, {}\n"
HOARDING = (
    "import time\ndef rule(g):\n    kept = []\n    while len(kept) < 40:\n        kept.append(b'x' * 50_000_000)\n"
)
HOARDING += "        time.sleep(0.01)\n    yield from ((v, 0) for v in g)\n"


def test_a_saved_result_is_computed_again_when_a_file_behind_sys_path_changes(lgpe):
    def verdict():
        assert lgpe("compare path:4 star:3 --rule mine=adapter.py:rule --test mine --out run.csv").status == 0
        return Path("run.csv").read_text().splitlines()[1].split(",")[4], len(Path("calls").read_text())

    Path("src").mkdir()
    Path("adapter.py").write_text(ADAPTER)
    Path("src/net.py").write_text(COUNTING.format("0 * len(g[v])"))
    first = verdict()
    assert first[0] == "false"
    assert verdict() == first
    Path("src/net.py").write_text(COUNTING.format("1 * len(g[v])"))
    assert verdict()[0] == "true"


def test_code_that_keeps_allocating_is_stopped_at_the_limit(lgpe):
    Path("rule.py").write_text(HOARDING)
    (row,) = lgpe("compare path:4 star:3 --rule mine=rule.py:rule --test mine --memory 800MB --format csv").rows
    assert (row["distinguished"], row["note"]) == ("", "stopped for using more memory than the limit of 800 MB")
