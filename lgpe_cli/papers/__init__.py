"""The two papers: their claims, their published figures, and the results page."""
