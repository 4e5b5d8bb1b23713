"""The checks of a model's code. Each returns what it found as data; its callers put that into words."""
