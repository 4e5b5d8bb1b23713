# The trained models. Each command writes one file of results/learned/, and resumes if it is run again.
# The costs are in minutes of one processor core, or of one H100 where they say so.

LEARNED = results/learned
# Empty for the official ZINC subset. The committed files were made with MOLECULES="--data data/zinc-standin".
MOLECULES ?=

ON_RPES = --model rpe-gt --model egn-ape-gt --pe rd --pe spd --pe spe --pe adj-powers --pe adj
ON_APES = --model ape-gt --model deepset-rpe-gt --pe rwse --pe hkdiag
SAMPLE = --pairs 0-2,60-62,110-112,159-162,262,268,273,297,302,320,333,336,360-361,380-381,399
ZINC_PAPER = --model rpe-gt --model egn-ape-gt --pe rd --pe spd --pe spe --preset paper --epochs 50 --batch 128
CFI_PPGN = --model ppgn --part cfi --device cpu
CFI_RD = --model rpe-gt --pe rd --part cfi --device cpu
SMOOTH = --model-arg activation=gelu --model-arg gain=1

.PHONY: table-ppgn table-csl table-brec-learned table-zinc table-causes reproduce-learned

reproduce-learned: table-csl table-brec-learned table-causes table-ppgn table-zinc ## Every trained table (hours; a GPU helps)

table-ppgn: $(TRAIN) ## PPGN on BREC's graphs and line graphs, ours and as published (15 min on an H100)
	$(LGPE) train brec --model ppgn --audit --device cpu --out $(LEARNED)/brec-ppgn.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --jobs 3 --out $(LEARNED)/brec-ppgn-line.csv
	$(LGPE) train brec --model ppgn --line-graph 1 $(SAMPLE) --audit --jobs 3 --out $(LEARNED)/audit-ppgn-line.csv
	$(LGPE) train brec --model ppgn --preset paper --line-graph 0 --line-graph 1 --part regular --part str --part cfi --part 4vtx --jobs 2 --out $(LEARNED)/paper-ppgn.csv

table-csl: $(TRAIN) ## Black et al.'s Tables 1 and 2: accuracy on CSL (30 core-minutes)
	$(LGPE) train csl $(ON_APES) --device cpu --out $(LEARNED)/csl-ape.csv
	$(LGPE) train csl $(ON_RPES) --device cpu --out $(LEARNED)/csl-rpe.csv
	$(LGPE) train csl --model gin --device cpu --out $(LEARNED)/csl-gin.csv

table-brec-learned: $(TRAIN) ## Black et al.'s Tables 3 and 4: transformers on BREC, with an audit (3 core-hours)
	$(LGPE) train brec --model rpe-gt --pe rd --device cpu --out $(LEARNED)/timed-rpe-gt-rd.csv
	$(LGPE) train brec $(ON_RPES) --seeds 5 --device cpu --out $(LEARNED)/brec-rpe.csv
	$(LGPE) train brec $(ON_APES) --seeds 5 --device cpu --out $(LEARNED)/brec-ape.csv
	$(LGPE) train brec $(ON_RPES) --audit --device cpu --out $(LEARNED)/audit-rpe.csv
	$(LGPE) train brec $(ON_APES) --audit --device cpu --out $(LEARNED)/audit-ape.csv
	$(LGPE) train brec --model gin --pe none --pe rwse --audit --device cpu --out $(LEARNED)/audit-gin.csv
	$(LGPE) train brec --model ape-gt --pe rwse --preset paper --device cpu --out $(LEARNED)/paper-ape-gt-rwse.csv
	$(LGPE) train brec --model egn-ape-gt --pe rd --preset paper --out $(LEARNED)/paper-egn-ape-gt-rd.csv
	$(LGPE) train brec --model rpe-gt --pe rd --preset paper --out $(LEARNED)/paper-rpe-gt-rd.csv

table-causes: $(TRAIN) ## What depth, precision and the activation do on BREC's CFI pairs (20 core-minutes)
	$(LGPE) train brec $(CFI_PPGN) --layers 3 --out $(LEARNED)/cause-ppgn-3-layers.csv
	$(LGPE) train brec $(CFI_PPGN) --layers 4 --out $(LEARNED)/cause-ppgn-4-layers.csv
	$(LGPE) train brec $(CFI_PPGN) --layers 5 --out $(LEARNED)/cause-ppgn-5-layers.csv
	$(LGPE) train brec $(CFI_PPGN) --dtype float32 --out $(LEARNED)/cause-ppgn-float32.csv
	$(LGPE) train brec $(CFI_PPGN) --model-arg activation=relu --model-arg gain=1 --out $(LEARNED)/cause-ppgn-relu.csv
	$(LGPE) train brec $(CFI_RD) --dtype float32 --out $(LEARNED)/cause-rpe-gt-float32.csv
	$(LGPE) train brec $(CFI_RD) $(SMOOTH) --out $(LEARNED)/cause-rpe-gt-gelu.csv
	$(LGPE) train brec $(CFI_RD) $(SMOOTH) --dtype float32 --out $(LEARNED)/cause-rpe-gt-gelu-float32.csv

table-zinc: $(TRAIN) ## Black et al.'s Table 5, shortened (50 core-minutes, then 15 min on an H100)
	$(LGPE) train zinc --model rpe-gt --model egn-ape-gt --pe rd $(MOLECULES) --device cpu --out $(LEARNED)/zinc.csv --curve $(LEARNED)/zinc-curve.csv
	$(LGPE) train zinc $(ZINC_PAPER) --seeds 1 $(MOLECULES) --jobs 3 --out $(LEARNED)/zinc-paper.csv --curve $(LEARNED)/zinc-paper-curve.csv
	$(LGPE) train zinc $(ZINC_PAPER) --seeds 1 --bonds $(MOLECULES) --jobs 3 --out $(LEARNED)/zinc-paper-bonds.csv --curve $(LEARNED)/zinc-paper-bonds-curve.csv
