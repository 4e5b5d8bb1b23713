"""The theorems of both papers as checks that run."""
