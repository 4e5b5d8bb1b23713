"""Print the papers' tables, with our results beside the published ones. The Makefile calls this."""

import argparse
from pathlib import Path

from lgpe_cli.papers.report.page import PAPER_TABLES, for_terminal

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="the folder of result files")
parser.add_argument("tables", nargs="+", choices=PAPER_TABLES)
parser.add_argument("--only-results", action="store_true", help="leave out the rows without a result of ours")
arguments = parser.parse_args()
print("\n" + for_terminal(arguments.folder, arguments.tables, arguments.only_results))
