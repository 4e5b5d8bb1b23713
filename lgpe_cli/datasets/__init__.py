"""BREC, CSL, ZINC and the built-in suite: download, verify, load."""
