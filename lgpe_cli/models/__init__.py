"""A model as one value and how it is called; our networks and the published ones; its checks and its ceiling."""
