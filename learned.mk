# The trained models. Each command writes one file of results/learned/, and resumes if it is run again.
# The costs are in minutes of one processor core.

LEARNED = results/learned
# Empty for the official ZINC subset. The committed files were made with MOLECULES="--data data/zinc-standin".
MOLECULES ?=

ON_RPES = --model rpe-gt --model egn-ape-gt --pe rd --pe spd
MORE_RPES = --pe adj --pe adj-powers --pe spe
ON_APES = --model ape-gt --model deepset-rpe-gt --pe rwse --pe hkdiag
AUDIT = --pairs 0-1,60-61,110-111,160-161,262,268,273,297,333,360,380,399 --audit
CFI_PPGN = --model ppgn --part cfi --epochs 0
CFI_RD = --model rpe-gt --pe rd --part cfi --epochs 0
GELU = --model-arg activation=gelu --model-arg gain=1

.PHONY: table-ppgn table-csl table-brec-learned table-zinc table-causes reproduce-learned

reproduce-learned: $(TRAIN) table-ppgn table-csl table-brec-learned table-causes table-zinc ## Every table of trained models (2 hours)

table-ppgn: $(TRAIN) ## Yang and Huang's PPGN on BREC's graphs, and on line graphs of strongly regular ones (45 min)
	$(LGPE) train brec --model ppgn --out $(LEARNED)/brec-ppgn.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 3 --width 4 --pairs 110-159,360-361 --out $(LEARNED)/brec-ppgn-line.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 3 --width 4 --pairs 362-373 --out $(LEARNED)/brec-ppgn-line-more.csv
	$(LGPE) train brec --model ppgn --model gin $(AUDIT) --out $(LEARNED)/audit-ppgn-gin.csv
	$(LGPE) train brec --model ppgn --preset paper --part regular --part str --out $(LEARNED)/paper-ppgn.csv

table-csl: $(TRAIN) ## Black et al.'s Tables 1 and 2: accuracy on CSL, over 2 seeds (12 min)
	$(LGPE) train csl $(ON_APES) --seeds 2 --out $(LEARNED)/csl-ape.csv
	$(LGPE) train csl $(ON_RPES) $(MORE_RPES) --seeds 2 --out $(LEARNED)/csl-rpe.csv
	$(LGPE) train csl --model gin --seeds 2 --out $(LEARNED)/csl-gin.csv

table-brec-learned: $(TRAIN) ## Black et al.'s Tables 3 and 4: transformers on BREC, with an audit (25 min)
	$(LGPE) train brec $(ON_RPES) $(MORE_RPES) --out $(LEARNED)/brec-rpe.csv
	$(LGPE) train brec $(ON_APES) --out $(LEARNED)/brec-ape.csv
	$(LGPE) train brec $(ON_RPES) $(AUDIT) --out $(LEARNED)/audit-rpe.csv
	$(LGPE) train brec --model rpe-gt --model egn-ape-gt $(MORE_RPES) $(AUDIT) --out $(LEARNED)/audit-rpe-more.csv
	$(LGPE) train brec $(ON_APES) $(AUDIT) --out $(LEARNED)/audit-ape.csv

table-causes: $(TRAIN) ## What depth, precision and the activation cost a model on BREC (8 min)
	$(LGPE) train brec $(CFI_PPGN) --layers 3 --out $(LEARNED)/cause-ppgn-3-layers.csv
	$(LGPE) train brec $(CFI_PPGN) --dtype float32 --out $(LEARNED)/cause-ppgn-float32.csv
	$(LGPE) train brec $(CFI_PPGN) --model-arg activation=relu --model-arg gain=1 --out $(LEARNED)/cause-ppgn-relu.csv
	$(LGPE) train brec $(CFI_RD) --dtype float32 --out $(LEARNED)/cause-rpe-gt-float32.csv
	$(LGPE) train brec $(CFI_RD) $(GELU) --out $(LEARNED)/cause-rpe-gt-gelu.csv
	$(LGPE) train brec $(CFI_RD) $(GELU) --dtype float32 --out $(LEARNED)/cause-rpe-gt-gelu-float32.csv
	$(LGPE) train brec --model ppgn --line-graph 1 --layers 2 --width 4 --pairs 110-159,360-361 --out $(LEARNED)/cause-ppgn-line-2-layers.csv

table-zinc: $(TRAIN) ## The RD column of Black et al.'s Table 5, with small models and 40 epochs (25 min)
	$(LGPE) train zinc --model rpe-gt --model egn-ape-gt --pe rd $(MOLECULES) --device cpu --out $(LEARNED)/zinc.csv --curve $(LEARNED)/zinc-curve.csv
