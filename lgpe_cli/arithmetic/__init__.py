"""Arithmetic modulo random primes, and the numbering of values."""
