"""Which graphs can this test, positional encoding or model tell apart?"""
