# The trained models. Each command writes one file below results/learned/, and resumes if it is run again.
# The costs are for one processor core.

LEARNED = $(RESULTS)/learned
PAPER = $(LEARNED)/paper
# Empty for the official ZINC subset. The committed files were made with MOLECULES="--data data/zinc-standin".
MOLECULES ?=

.PHONY: reproduce-learned paper paper-brec paper-ppgn paper-changes paper-zinc paper-csl paper-long \
	witnesses table-ppgn table-csl-learned table-brec-learned table-causes

##@ Training the published models, with one seed. Only rows without a file in results/ are trained

# Each row is one file, which is written when the row ends or its budget is spent. A row whose file exists is not
# run again. A file's name has the model, the encoding and any change, with dots between them.

MODEL = $(word 1,$(subst ., ,$*))
PE = $(word 2,$(subst ., ,$*))
CHANGE = $(word 3,$(subst ., ,$*))
WITH_HIGH_GAIN = $(findstring high-gain,$(CHANGE))
AS_PUBLISHED = --preset paper --per-pair --jobs 1

RPES = rd spd spe adj-powers adj
APES = rwse hkdiag
TRANSFORMERS = $(foreach pe,$(APES),ape-gt.$(pe) deepset-rpe-gt.$(pe)) $(foreach pe,$(RPES),rpe-gt.$(pe) egn-ape-gt.$(pe))

BREC_ROWS = $(TRANSFORMERS:%=brec-%)
CSL_ROWS = $(TRANSFORMERS:%=csl-%) csl-gin.none
ZINC_CELLS = $(foreach bonds,no-bonds bonds,$(foreach pe,rd spd spe,rpe-gt.$(pe).$(bonds) egn-ape-gt.$(pe).$(bonds)))
# What `make row` offers.
ROWS = ppgn ppgn-line ppgn-4vtx ppgn-line-4vtx $(CSL_ROWS) $(BREC_ROWS) $(ZINC_CELLS:%=zinc-%) $(ZINC_CELLS:%=zinc-full-%)

paper: paper-brec paper-ppgn paper-changes paper-zinc $(CORE) ## the next four targets, then print their tables (14 hours from nothing)
	@$(SHOW) $(RESULTS) wl brec zinc
	@printf '\nRows that have a file were not trained again. To train one afresh: make row ROW=NAME\n'

# The CFI pairs under each encoding's ceiling, by `lgpe run-brec --part cfi --per-pair`.
CFI.rwse = 265,278,289,305,317
CFI.hkdiag = $(CFI.rwse),297
CFI.spd = $(CFI.hkdiag),273,291,303,307,309,315
CFI.rd = $(CFI.spd),268,271,272,274,279,281,283,284,285,294,296,299,302,311
CFI.spe = $(CFI.rd)
CFI.adj-powers = $(CFI.rd)
# All of basic, regular and extension; then, as a sample of the rest, two pairs of str, one of 4vtx, one of dr and two of cfi.
EVERY_ROW = 0-109,160-259,110-111,360,380,277,333
COMMA = ,
ROW_PAIRS = $(EVERY_ROW)$(if $(CFI.$(PE)),$(COMMA)$(CFI.$(PE)))

paper-brec: $(BREC_ROWS:%=$(PAPER)/%.csv) ## Black et al.'s Tables 3 and 4 (15 to 45 minutes for each of 14 rows)

# A row has 15 minutes, or more if the pairs under its ceiling need them.
MINUTES = $(or $(MINUTES.$*),$(if $(WITH_HIGH_GAIN),45),$(MINUTES.$(MODEL).$(PE)),15)
MINUTES.rpe-gt.spd = 30
MINUTES.deepset-rpe-gt.rwse.8-channels+float64 = 30
MINUTES.egn-ape-gt.adj-powers = 25
MINUTES.rpe-gt.adj-powers = 45
MINUTES.rpe-gt.adj-powers.standardised = 25

$(PAPER)/brec-%.csv: | $(TRAIN)
	$(LGPE) train brec --model $(MODEL) --pe $(PE) --pairs $(ROW_PAIRS) --budget $(MINUTES) $(AS_PUBLISHED) --out $@

PPGN_PARTS = --part regular --part str --part cfi

paper-ppgn: $(PAPER)/ppgn.csv $(PAPER)/ppgn-line.csv ## Yang and Huang's Table 1: PPGN on G and L(G), without 4vtx (90 and 120 minutes)

$(PAPER)/ppgn.csv: | $(TRAIN)
	$(LGPE) train brec --model ppgn $(PPGN_PARTS) --budget 90 $(AS_PUBLISHED) --out $@

$(PAPER)/ppgn-line.csv: | $(TRAIN)
	$(LGPE) train brec --model ppgn --line-graph 1 $(PPGN_PARTS) --budget 120 $(AS_PUBLISHED) --out $@

ON_4VTX = --part 4vtx --no-untrained --memory 7.5GB $(AS_PUBLISHED)

$(PAPER)/ppgn-4vtx.csv: | $(TRAIN)
	$(LGPE) train brec --model ppgn --budget 30 $(ON_4VTX) --out $@

$(PAPER)/ppgn-line-4vtx.csv: | $(TRAIN)
	$(LGPE) train brec --model ppgn --line-graph 1 --budget 330 $(ON_4VTX) --out $@

# One change to a row that stays below its ceiling, or several, with + between them, where one is not enough.
OPTIONS.readout-sum = --model-arg readout=sum
OPTIONS.8-channels = --model-arg deepset_channels=8
OPTIONS.8-layers = --layers 8
OPTIONS.float64 = --dtype float64
OPTIONS.standardised = --model-arg standardise=true
OPTIONS.high-gain = $(HIGH_GAIN.$(MODEL))
OPTIONS.low-rate = --learning-rate 1e-3
OPTIONS.untrained = --epochs 0
CHANGED_OPTIONS = $(foreach change,$(subst +, ,$(CHANGE)),$(OPTIONS.$(change)))
# Sines, with the gains of the default networks.
HIGH_GAIN.ppgn = --model-arg activation=sin --model-arg gain=15
HIGH_GAIN.rpe-gt = --model-arg activation=sin --model-arg gain=5000
HIGH_GAIN.egn-ape-gt = --model-arg conversion_activation=sin --model-arg gain=20
CHANGES = $(foreach pe,$(APES),ape-gt.$(pe).readout-sum ape-gt.$(pe).readout-sum+float64 deepset-rpe-gt.$(pe).8-channels) \
	$(foreach pe,rd spd spe,rpe-gt.$(pe).float64 egn-ape-gt.$(pe).float64 egn-ape-gt.$(pe).high-gain) \
	deepset-rpe-gt.rwse.8-channels+float64 rpe-gt.rd.high-gain+float64 rpe-gt.spe.high-gain+float64 \
	rpe-gt.adj-powers.standardised rpe-gt.adj-powers.standardised+high-gain+float64+untrained \
	egn-ape-gt.rd.high-gain+float64 egn-ape-gt.spd.high-gain+low-rate \
	egn-ape-gt.adj-powers.standardised egn-ape-gt.adj-powers.standardised+high-gain+float64 \
	$(addprefix ppgn.none.,float64 high-gain high-gain+float64 high-gain+float64+8-layers)
# Where the gap lies in the CFI pairs, only those are run. With distances it also lies in one regular pair.
GAP.none = 260-319
GAP.rd = $(CFI.rd)
GAP.spd = 60,$(CFI.spd)
# A high gain magnifies rounding errors too, so those rows also list some pairs above the ceiling, as a control.
CONTROL = $(if $(WITH_HIGH_GAIN),$(COMMA)110-111$(COMMA)333)
CHANGED_PAIRS = $(if $(GAP.$(PE)),$(GAP.$(PE))$(CONTROL),$(ROW_PAIRS))

paper-changes: $(CHANGES:%=$(PAPER)/change-%.csv) ## what closes the gap to the ceiling (a budget of 15 to 45 minutes for each row)

$(PAPER)/change-%.csv: | $(TRAIN)
	$(LGPE) train brec --model $(MODEL) --pe $(PE) $(CHANGED_OPTIONS) --pairs $(CHANGED_PAIRS) --budget $(MINUTES) $(AS_PUBLISHED) --out $@

# Both models of a column get the same epochs: as many as the slowest fits into about ten minutes.
SMALL = --width 48 --model-arg heads=4 --model-arg hidden=16
SMALL.rpe-gt = --layers 4 --model-arg kernels=8
SMALL.egn-ape-gt = --layers 2 --model-arg egn_layers=3
OPTIONS.no-bonds = --epochs 20
OPTIONS.bonds = --bonds --epochs 8

paper-zinc: $(ZINC_CELLS:%=$(PAPER)/zinc-%.csv) ## Black et al.'s Table 5, cut short in size and epochs (up to 10 minutes for each of 12 cells)

$(PAPER)/zinc-%.csv: | $(TRAIN)
	$(LGPE) train zinc --model $(MODEL) --pe $(PE) $(OPTIONS.$(CHANGE)) --preset paper --seeds 1 $(SMALL) $(SMALL.$(MODEL)) \
		$(MOLECULES) --out $@ --curve $(@:.csv=.curve.csv)

# The published size, for 1,000 epochs or eight hours.
$(PAPER)/zinc-full-%.csv: | $(TRAIN)
	$(LGPE) train zinc --model $(MODEL) --pe $(PE) --$(CHANGE) --preset paper --seeds 1 --budget 480 --jobs 1 \
		$(MOLECULES) --out $@ --curve $(@:.csv=.curve.csv)

paper-csl: $(CSL_ROWS:%=$(PAPER)/%.csv) ## Black et al.'s Tables 1 and 2 (over 4 hours on one core)

# On CSL their stack has five powers.
$(PAPER)/csl-%.csv: | $(TRAIN)
	$(LGPE) train csl --model $(MODEL) --pe $(PE:adj-powers=adj-powers:5) --preset paper --seeds 1 --jobs 1 --out $@

LONG_ROWS = ppgn-4vtx ppgn-line-4vtx zinc-full-rpe-gt.rd.no-bonds

paper-long: $(LONG_ROWS:%=$(PAPER)/%.csv) ## PPGN on 4vtx, and Table 5's RPE-GT on RD at its published size (up to 14 hours)

##@ Training our default networks, which show that the ceilings can be attained

reproduce-learned: paper witnesses ## make paper, and all the tables below (about 15 hours)

witnesses: table-ppgn table-csl-learned table-brec-learned table-causes ## every table of the default networks (90 minutes)

ON_RPES = --model rpe-gt --model egn-ape-gt --pe rd --pe spd
MORE_RPES = --pe adj --pe adj-powers --pe spe
ON_APES = --model ape-gt --model deepset-rpe-gt --pe rwse --pe hkdiag
AUDIT = --pairs 0-1,60-61,110-111,160-161,262,268,273,297,333,360,380,399 --audit
CFI_PPGN = --model ppgn --part cfi --epochs 0
CFI_RD = --model rpe-gt --pe rd --part cfi --epochs 0
GELU = --model-arg activation=gelu --model-arg gain=1

table-ppgn: $(TRAIN) ## PPGN on BREC's graphs, and on line graphs of strongly regular ones (45 min)
	$(LGPE) train brec --model ppgn --out $(LEARNED)/brec-ppgn.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 3 --width 4 --pairs 110-159,360-361 --out $(LEARNED)/brec-ppgn-line.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 3 --width 4 --pairs 362-373 --out $(LEARNED)/brec-ppgn-line-more.csv
	$(LGPE) train brec --model ppgn --model gin $(AUDIT) --out $(LEARNED)/audit-ppgn-gin.csv

table-csl-learned: $(TRAIN) ## accuracy on CSL, over 2 seeds (12 min)
	$(LGPE) train csl $(ON_APES) --seeds 2 --out $(LEARNED)/csl-ape.csv
	$(LGPE) train csl $(ON_RPES) $(MORE_RPES) --seeds 2 --out $(LEARNED)/csl-rpe.csv
	$(LGPE) train csl --model gin --seeds 2 --out $(LEARNED)/csl-gin.csv

table-brec-learned: $(TRAIN) ## transformers on BREC, with an audit (25 min)
	$(LGPE) train brec $(ON_RPES) $(MORE_RPES) --out $(LEARNED)/brec-rpe.csv
	$(LGPE) train brec $(ON_APES) --out $(LEARNED)/brec-ape.csv
	$(LGPE) train brec $(ON_RPES) $(AUDIT) --out $(LEARNED)/audit-rpe.csv
	$(LGPE) train brec --model rpe-gt --model egn-ape-gt $(MORE_RPES) $(AUDIT) --out $(LEARNED)/audit-rpe-more.csv
	$(LGPE) train brec $(ON_APES) $(AUDIT) --out $(LEARNED)/audit-ape.csv

table-causes: $(TRAIN) ## what depth, precision and the activation cost a model on BREC (8 min)
	$(LGPE) train brec $(CFI_PPGN) --layers 3 --out $(LEARNED)/cause-ppgn-3-layers.csv
	$(LGPE) train brec $(CFI_PPGN) --dtype float32 --out $(LEARNED)/cause-ppgn-float32.csv
	$(LGPE) train brec $(CFI_PPGN) --model-arg activation=relu --model-arg gain=1 --out $(LEARNED)/cause-ppgn-relu.csv
	$(LGPE) train brec $(CFI_RD) --dtype float32 --out $(LEARNED)/cause-rpe-gt-float32.csv
	$(LGPE) train brec $(CFI_RD) $(GELU) --out $(LEARNED)/cause-rpe-gt-gelu.csv
	$(LGPE) train brec $(CFI_RD) $(GELU) --dtype float32 --out $(LEARNED)/cause-rpe-gt-gelu-float32.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 2 --width 4 --pairs 110-159,360-361 --out $(LEARNED)/cause-ppgn-line-2-layers.csv
