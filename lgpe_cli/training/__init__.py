"""The protocols of BREC, CSL and ZINC, and their tables."""
