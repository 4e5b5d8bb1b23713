"""Which graphs a model cannot tell apart, whatever its weights."""
