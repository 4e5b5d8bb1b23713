"""Positional encodings, each with its floating-point and its exact form."""
