"""The exact tests: one refinement loop, and a kernel for each kind of test."""
