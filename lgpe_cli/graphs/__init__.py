"""The graph type, files, line graphs, structural properties and families."""
