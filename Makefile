PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LGPE := $(BIN)/lgpe
CORE := $(VENV)/.core
TRAIN := $(VENV)/.train
DEV := $(VENV)/.dev
# The release of PyTorch that made the results.
TORCH ?= $(shell grep '^torch==' constraints.txt)
RESULTS ?= results
export LGPE_DATA ?= $(CURDIR)/data

SHOW := $(BIN)/python results/show.py
ENCODING_TESTS := $(addprefix --test ,adj-wl spd-wl rd-wl heat-wl eigenspaces-wl rrwp-wl adj-powers-wl rwse hkdiag)

.PHONY: help tables table-wl figure-timing table-csl table-brec table-zinc row rows report \
	quick-tables table-wl-exact table-csl-exact table-brec-exact \
	demo test quick lint docs smoke wheel lowest versions ecosystem check-results bench \
	reproduce table-second-line-graph table-encodings table-families table-audits table-spectra table-pyg table-dimension table-claims \
	figure-hierarchy hunt question-local-folklore question-open-cells table-patterns table-encoding-patterns

# Prints each line `##@ Heading`, and each target that has `## text` after it.
help:
	@sed -nE 's/^##@ (.*)/\1/p; s/^([a-z-]+):.*## /  \1\t/p' $(MAKEFILE_LIST) | awk 'NR > 1 && /^[^ ]/ { print "" } 1' | expand -t 28

$(CORE): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(TRAIN): $(CORE)
	$(BIN)/pip install --quiet '$(TORCH)'
	touch $@

$(DEV): $(TRAIN)
	$(BIN)/pip install --quiet --editable '.[chem,cluster,dev,docs]'
	touch $@

##@ The papers' tables, ours beside theirs. Exact counts are computed anew; trained ones are read from results/

tables: quick-tables ## every table of both papers (a minute)
	@$(SHOW) $(RESULTS) wl csl brec zinc

table-wl: table-wl-exact ## Yang and Huang's Table 1: WL tests and PPGN, on graphs and line graphs (15 s)
	@$(SHOW) $(RESULTS) wl

TIMED := $(LGPE) run-brec --part regular --part str --part 4vtx --no-shortcuts --per-pair --jobs 1

# `seconds` is the time that passes, so run this on an idle machine. The journals would give the last run's times.
figure-timing: $(CORE) ## Yang and Huang's Figure 9: the time of a pair (5 s)
	rm -f $(RESULTS)/timing-*.csv.run.jsonl
	$(TIMED) --test 3-wl --line-graph 0 --line-graph 1 --out $(RESULTS)/timing-3-wl.csv
	$(TIMED) --test 4-wl --out $(RESULTS)/timing-4-wl.csv
	@$(SHOW) $(RESULTS) timing

table-csl: table-csl-exact ## Black et al.'s Tables 1 and 2: CSL (5 s)
	@$(SHOW) $(RESULTS) csl

table-brec: table-brec-exact ## Black et al.'s Tables 3 and 4: BREC (30 s)
	@$(SHOW) $(RESULTS) brec

table-zinc: $(CORE) ## Black et al.'s Table 5: ZINC (2 s)
	@$(SHOW) $(RESULTS) zinc

# The row's files go into a folder of their own, with copies of the exact ceilings. An unfinished row resumes there.
FRESH = build/rows/$(ROW)
TABLE_OF_ROW = $(patsubst ppgn,wl,$(firstword $(subst -, ,$(ROW))))

row: ## train one row afresh, such as ROW=csl-ape-gt.rwse, and print it beside the published one
	$(if $(filter $(ROW),$(ROWS)),,$(error Name a row, as in `make row ROW=csl-ape-gt.rwse`; `make rows` lists them))
	@if [ -e $(FRESH)/learned/paper/$(ROW).csv ]; then rm -r $(FRESH); fi
	@mkdir -p $(FRESH) && cp $(addprefix $(RESULTS)/,brec-wl.csv brec-encodings.csv csl.csv) $(FRESH)
	@$(MAKE) --no-print-directory RESULTS=$(FRESH) $(FRESH)/learned/paper/$(ROW).csv
	@$(SHOW) $(FRESH) $(TABLE_OF_ROW) --only-results

rows: ## list the names that `make row` takes
	@printf '%s\n' $(ROWS)

report: $(CORE) ## write results/README.md, the pages beside it and the figures, from the CSV files (10 s)
	$(LGPE) report $(RESULTS)

quick-tables: table-wl-exact table-csl-exact table-brec-exact

table-wl-exact: $(CORE)
	$(LGPE) run-brec --test 1-wl --test 3-wl --test 4-wl --line-graph 0 --line-graph 1 --out $(RESULTS)/brec-wl.csv

table-csl-exact: $(CORE)
	$(LGPE) run-csl $(ENCODING_TESTS) --test 1-wl --out $(RESULTS)/csl.csv

table-brec-exact: $(CORE)
	$(LGPE) run-brec $(ENCODING_TESTS) --out $(RESULTS)/brec-encodings.csv

##@ Setting up and testing

demo: $(CORE) ## set up, and run the built-in suite (a minute or two the first time, then 2 s)
	$(LGPE) demo

test: $(DEV) ## set up, and run the tests (7 minutes)
	$(BIN)/pytest --numprocesses 2 --quiet

QUICK_TESTS := $(addprefix tests/,arithmetic graphs encodings residues networks datasets output) \
	$(patsubst %,tests/wl/test_%.py,tests three folklore classes)

quick: $(DEV) ## the tests of the engines, without the commands (a minute, once the kernels are compiled)
	$(BIN)/pytest --numprocesses 2 --quiet $(QUICK_TESTS)

lint: $(DEV) ## ruff, mypy and the one-way imports (a minute)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python tests/import_cycles.py

docs: $(DEV) ## build the manual as a site in build/site, and fail on a broken link (20 s)
	$(BIN)/mkdocs build

smoke: $(TRAIN) ## every command once, on small input (a minute)
	PATH="$(abspath $(BIN)):$$PATH" bash tests/smoke.sh

wheel: $(DEV) ## build the wheel, and run it from a clean, read-only install (2 minutes)
	PYTHON=$(abspath $(BIN))/python bash tests/wheel.sh

lowest: $(CORE) ## run the demo on the lowest stated version of each dependency (2 minutes)
	PYTHON=$(abspath $(BIN))/python bash tests/lowest.sh

versions: $(DEV) ## the tests of the exact run, on the least and newest PyTorch and PyTorch Geometric (12 GB)
	PYTHON=$(abspath $(BIN))/python bash tests/versions.sh

ecosystem: $(DEV) ## check models of e3nn, MACE, SchNetPack, chemprop and egnn-pytorch, each installed apart
	PYTHON=$(abspath $(BIN))/python bash tests/ecosystem/run.sh

check-results: $(CORE) ## recompute the quick exact tables, and fail if results/ differs (a minute)
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(MAKE) --no-print-directory quick-tables RESULTS="$$fresh" && \
	for table in "$$fresh"/*.csv; do diff "$(RESULTS)/$${table##*/}" "$$table" || exit; done

bench: $(DEV) ## time the speed targets beside their baselines; SECTIONS='startup wl' runs some (10 minutes)
	$(BIN)/python benchmarks/bench.py $(SECTIONS)

##@ Exact results beyond the papers

reproduce: quick-tables table-encodings table-families figure-timing table-second-line-graph table-dimension table-claims \
	figure-hierarchy report
reproduce: ## all exact tables and figures, but for the hunt (35 minutes)

table-second-line-graph: $(CORE) ## 3-wl on the second line graphs, as far as 8 GB allow (4 minutes)
	$(LGPE) run-brec --test 3-wl --line-graph 2 --memory 8GB --out $(RESULTS)/brec-second-line-graph.csv

# rwse is sparse and so fits in any memory, but would take hours on the largest second line graphs.
DEPTH_TESTS := $(addprefix --test ,spd-wl rd-wl heat-wl rrwp-wl hkdiag)

table-encodings: table-brec-exact ## the encodings' tests on BREC's line graphs (5 minutes)
	$(LGPE) run-brec $(DEPTH_TESTS) --line-graph 1 --line-graph 2 --memory 200MB \
		--out $(RESULTS)/brec-encodings-line-graphs.csv
	$(LGPE) run-brec --test rwse --line-graph 1 --out $(RESULTS)/brec-rwse-line-graph.csv

SUBGRAPH_TESTS := swl-vs swl-sv pswl gswl sswl lfwl slfwl
FAMILY_TESTS := $(addprefix --test ,$(SUBGRAPH_TESTS) 3-lwl i2-wl edge-wl loopy-wl:1 loopy-wl:2 simplicial-wl cell-wl:4 \
	cell-wl:6 spd:2-wl cycles:4+adj-wl graphlets:3+adj-wl graphlets:4+adj-wl ball:1+adj-wl ball:2+adj-wl)

table-families: $(CORE) ## the test of each architecture family on BREC, and on its line graphs as far as 1 GB allows (15 minutes)
	$(LGPE) run-brec $(FAMILY_TESTS) --out $(RESULTS)/brec-families.csv
	$(LGPE) run-brec $(FAMILY_TESTS) --line-graph 1 --memory 1GB --timeout 60 --out $(RESULTS)/brec-families-line-graph.csv

# The folder with the public collections: formats/MUTAG, the molecules of zinc-standin, and tasks/.
SAMPLES ?= data
TASKS := $(SAMPLES)/tasks
audit = $(LGPE) audit $(2) --timeout 900 --jobs 1 --out $(RESULTS)/audits/$(1).csv

table-audits: $(CORE) ## each test's bound on the scores of real graphs, nodes and links; needs RDKit (a minute)
	$(call audit,mutag,$(SAMPLES)/formats/MUTAG)
	$(call audit,molecules,$(SAMPLES)/zinc-standin/train.npz)
	$(call audit,bbbp,$(TASKS)/BBBP.csv --skip-invalid)
	$(call audit,clintox,$(TASKS)/clintox.csv --skip-invalid --target CT_TOX)
	$(call audit,esol,$(TASKS)/delaney-processed.csv --target 'measured log solubility in mols per litre')
	$(call audit,airports,$(TASKS)/usa-airports.edgelist --level node --items $(TASKS)/labels-usa-airports.txt)
	$(call audit,power,$(TASKS)/Power.txt --level link --items $(TASKS)/Power-links.csv)
	$(call audit,router,$(TASKS)/Router.txt --level link)

table-spectra: $(CORE) ## on how many graphs Laplacian eigenvectors leave a choice of basis (a minute)
	$(BIN)/python results/eigenvectors/spectra.py $(SAMPLES)/zinc-standin/train.npz $(RESULTS)/eigenvectors/spectra.csv

table-pyg: $(DEV) ## lgpe check on each of PyTorch Geometric's layers, aggregations, models and transforms (7 minutes)
	$(BIN)/python results/pyg/survey.py $(RESULTS)/pyg

BASES := cycle:4 complete-bipartite:2,3 grid:2,3 complete:4 wheel:4 wheel:5 prism:3 complete-bipartite:3,3 grid:3,3 \
	hypercube:3 complete:5 circulant:6,1,2 petersen

table-dimension: $(CORE) ## the dimension of BREC's pairs, and of CFI and Fürer pairs under line graphs (5 minutes)
	$(LGPE) dimension --brec --memory 8GB --out $(RESULTS)/brec-dimension.csv
	$(LGPE) dimension $(addprefix cfi:,$(BASES)) $(addprefix furer:,$(BASES)) --line-graph 0 --line-graph 1 \
		--line-graph 2 --memory 8GB --timeout 120 --out $(RESULTS)/twisted-dimension.csv

table-claims: $(CORE) ## the papers' theorems, checked by computation (a minute)
	$(LGPE) verify --out $(RESULTS)/claims.csv

figure-hierarchy: $(CORE) ## the hierarchy of the tests, with its witnesses (20 s)
	$(LGPE) hierarchy --out $(RESULTS)/hierarchy.csv

GENG ?= nauty-geng
HUNT := $(LGPE) hunt --test spd-wl --against rd-wl --format csv
geng = for n in $(1); do $(GENG) -q $(2); done | $(HUNT) - --out $(RESULTS)/hunt/$(3).csv

hunt: $(CORE) ## the search for a small pair that spd-wl separates and rd-wl does not; needs nauty (45 minutes)
	$(call geng,1 2 3 4 5 6 7 8 9 10,$$n,all-graphs)
	$(HUNT) --family lifts --timeout 3600 --out $(RESULTS)/hunt/lifts.csv
	$(call geng,11,-c $$n 0:20,connected-11-nodes-up-to-20-edges)
	$(call geng,12,-c $$n 0:18,connected-12-nodes-up-to-18-edges)
	$(call geng,13,-c $$n 0:17,connected-13-nodes-up-to-17-edges)
	$(call geng,11 12 13,-cb $$n,connected-bipartite)
	$(call geng,11 12,-c -D4 $$n,connected-degrees-up-to-4)
	$(call geng,13 14 15,-c -D3 $$n,connected-degrees-up-to-3)
	$(HUNT) --family furer --family cfi --family circulant --family cayley --family regular --max-nodes 17 \
		--timeout 600 --out $(RESULTS)/hunt/families.csv

question-local-folklore: $(CORE) ## Zhang et al.'s Conjecture B.1 for k = 3, with Local 3-FGNN as a rule (a minute)
	for base in hypercube:3 'Gv`HOk'; do $(LGPE) generate furer "$$base"; done | \
		$(LGPE) run-pairs - --rule local-3-fwl=examples/local_folklore_rule.py:on_triples \
		--test 3-lwl --test local-3-fwl --test 4-wl --per-pair --jobs 1 --out $(RESULTS)/questions/local-folklore.csv

question-open-cells: $(CORE) ## the search for small pairs that heat-wl separates and biharmonic-wl does not; needs nauty (3 minutes)
	for n in 1 2 3 4 5 6 7 8 9 10; do $(GENG) -q $$n; done | \
		$(LGPE) hunt - --test heat-wl --against biharmonic-wl --jobs 1 --out $(RESULTS)/questions/biharmonic.csv

PATTERNS := $(LGPE) patterns --jobs 1
ZHANG_TESTS := $(addprefix --test ,1-wl swl-vs sswl slfwl 3-wl)
BLACK_TESTS := $(addprefix --test ,adj-wl spd-wl rd-wl rrwp-wl heat-wl adj-powers-wl rwse hkdiag)

table-patterns: $(CORE) ## Zhang et al.'s Tables 4 and 5, taken on to patterns of 7 nodes (5 minutes)
	$(PATTERNS) $(ZHANG_TESTS) --nodes 7 --out $(RESULTS)/patterns/subgraph-tests.csv
	$(PATTERNS) $(ZHANG_TESTS) --nodes 7 --level node --out $(RESULTS)/patterns/subgraph-tests-nodes.csv

table-encoding-patterns: $(CORE) ## the patterns that each encoding counts, on G and on L(G); needs nauty (3 minutes)
	$(PATTERNS) $(BLACK_TESTS) --nodes 6 --out $(RESULTS)/patterns/encodings.csv
	$(PATTERNS) $(BLACK_TESTS) --nodes 6 --level node --out $(RESULTS)/patterns/encodings-nodes.csv
	for n in 2 3 4 5 6 7; do $(GENG) -qc $$n 0:6; done | $(PATTERNS) $(BLACK_TESTS) --pattern - --pattern wheel:4 \
		--line-graph 0 --line-graph 1 --memory 300MB --out $(RESULTS)/patterns/encodings-line-graph.csv

-include results/learned/learned.mk
