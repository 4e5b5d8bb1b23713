"""Whether a model's code is right, and how strong it is."""
