"""The papers' figures, transcribed from their tables."""

# Yang and Huang, Table 1: pairs distinguished among the regular, the strongly regular and the CFI pairs.
# The keys are a method and how often the line graph is taken.
LINE_GRAPH_TESTS = {
    ("3-wl", 0): (50, 0, 60),
    ("4-wl", 0): (50, 70, 80),
    ("3-wl", 1): (50, 70, 60),
}
LINE_GRAPH_PPGN = {0: (50, 0, 22), 1: (50, 70, 15)}

# Black et al., Tables 3 and 4: per cent of BREC's Basic, Regular, Extension and CFI pairs and of all, as means of
# 5 seeds.
BREC_PERCENT = {
    ("rpe-gt", "rd"): (100.00, 35.71, 100.00, 7.60, 54.40),
    ("egn-ape-gt", "rd"): (100.00, 35.71, 100.00, 7.00, 54.25),
    ("rpe-gt", "spd"): (26.67, 9.29, 40.80, 6.80, 19.15),
    ("egn-ape-gt", "spd"): (26.67, 9.42, 41.00, 11.80, 20.50),
    ("rpe-gt", "spe"): (97.00, 34.71, 96.00, 3.20, 51.50),
    ("egn-ape-gt", "spe"): (97.00, 33.14, 98.80, 8.80, 53.05),  # They print 0.97 for Basic; their total needs 97.
    ("rpe-gt", "adj-powers"): (100.00, 35.00, 94.60, 9.80, 53.55),  # As printed; the four columns give 53.35.
    ("egn-ape-gt", "adj-powers"): (83.00, 32.86, 88.20, 3.00, 46.75),
    ("rpe-gt", "adj"): (0.00, 0.00, 0.00, 0.00, 0.00),
    ("egn-ape-gt", "adj"): (0.00, 0.00, 0.00, 0.00, 0.00),
    ("ape-gt", "hkdiag"): (56.00, 26.00, 38.00, 3.00, 27.75),
    ("deepset-rpe-gt", "hkdiag"): (59.00, 18.86, 59.60, 1.20, 30.65),
    ("ape-gt", "rwse"): (84.33, 31.29, 62.40, 1.00, 39.45),
    ("deepset-rpe-gt", "rwse"): (69.67, 21.29, 63.80, 0.40, 33.95),
}

# Black et al., Tables 1 and 2: test accuracy on CSL in per cent. Every standard deviation is 0.
CSL_ACCURACY = {
    ("ape-gt", "hkdiag"): 100,
    ("ape-gt", "rwse"): 100,
    ("deepset-rpe-gt", "hkdiag"): 100,
    ("deepset-rpe-gt", "rwse"): 100,
    ("rpe-gt", "spe"): 100,
    ("rpe-gt", "adj-powers"): 100,
    ("rpe-gt", "rd"): 100,
    ("rpe-gt", "spd"): 90,
    ("rpe-gt", "adj"): 10,
    ("egn-ape-gt", "spe"): 100,
    ("egn-ape-gt", "adj-powers"): 100,
    ("egn-ape-gt", "rd"): 100,
    ("egn-ape-gt", "spd"): 90,
    ("egn-ape-gt", "adj"): 10,
    ("gin", "none"): 10,
}

# Black et al., Table 5: test MAE on ZINC-12k after so many epochs, by encoding and whether bonds are features.
ZINC_EPOCHS = 1000
ZINC_MODELS = ("rpe-gt", "egn-ape-gt")
# Each model's parameters on RD, without and with bonds, less those of Q and K, which no output depends on.
ZINC_PARAMETERS = {
    ("rpe-gt", False): 573_922 - 181_440,
    ("rpe-gt", True): 696_226 - 181_440,
    ("egn-ape-gt", False): 520_514 - 103_680,
    ("egn-ape-gt", True): 664_818 - 103_680,
}
# For each of the two models, the mean and the standard deviation of 3 seeds.
ZINC_ERROR = {
    ("rd", False): ((0.096, 0.002), (0.196, 0.004)),
    ("spd", False): ((0.130, 0.010), (0.217, 0.011)),
    ("spe", False): ((0.132, 0.007), (0.200, 0.007)),
    ("rd", True): ((0.069, 0.004), (0.110, 0.003)),
    ("spd", True): ((0.092, 0.010), (0.132, 0.004)),
    ("spe", True): ((0.092, 0.001), (0.126, 0.003)),
}
