"""Which pairs of graphs a test tells apart."""
