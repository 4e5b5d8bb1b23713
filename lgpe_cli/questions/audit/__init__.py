"""Whether expressiveness limits a task, and the cheapest test with which it does not."""
