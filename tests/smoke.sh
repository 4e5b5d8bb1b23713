#!/usr/bin/env bash
# Every command once, on small input, with the installed `lgpe`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
set -x

lgpe list models
lgpe demo
lgpe download brec
lgpe download csl
lgpe run-brec --part basic --test 3-wl --test rd-wl --jobs 1 --out results/brec-wl.csv
lgpe run-brec --part basic --rpe "mine=$root/examples/my_encoding.py:common_neighbours" --test mine-wl --format latex
lgpe run-csl --jobs 1
lgpe run-benchmarks --test 1-wl --rounds 1 --rounds 2 --jobs 1 --out table.tex
lgpe check torch_geometric.nn:GCNConv --jobs 1
lgpe generate cfi complete:4 --out pair.g6
lgpe run-pairs pair.g6 --matrix --jobs 1
lgpe dimension pair.g6 --jobs 1
lgpe compare shrikhande rook:4 --plot pair.png
lgpe generate random-regular 10 3 --count 50 | lgpe census - --test 1-wl --test rd-wl --jobs 1
lgpe audit grid:4,5 --level link --plot audit.png --jobs 1
lgpe colours shrikhande --test 3-wl --level pair
lgpe line-graph petersen | lgpe line-graph - --inverse | lgpe inspect -
lgpe encode cycle:5 --pe rd --exact --plot rd.png --out rd.csv
lgpe verify whitney --jobs 1
lgpe hunt --test rd-wl --against spd-wl --family small --max-nodes 6 --jobs 1
lgpe place pswl --against swl-sv --against 3-wl --plot place.png --jobs 1
lgpe patterns --test 3-wl --pattern cycle:8 --jobs 1
lgpe train brec --model rpe-gt --pe rd --pairs 0-1 --jobs 1
lgpe train csl --model ape-gt --pe rwse --epochs 1 --seeds 1 --jobs 1
lgpe report results
