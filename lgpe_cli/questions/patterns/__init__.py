"""Which patterns a test can count: `yes` by a theorem, and `no` by two graphs."""
