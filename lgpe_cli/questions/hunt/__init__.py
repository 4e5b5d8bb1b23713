"""The search for a pair that one test separates and another does not."""
