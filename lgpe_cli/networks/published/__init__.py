"""The models and encodings of `--preset paper`: what the authors' programs compute, where the papers say otherwise too.

The classes have the names of those in `lgpe_cli.networks`, and are built and called in the same way.
"""
