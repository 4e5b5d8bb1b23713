"""Which graphs can this test, positional encoding or model tell apart?"""

__version__ = "0.1.0"
