"""The networks. Each is built from a `Shape` and a `Recipe`, and maps a `Batch` to one vector a graph."""
