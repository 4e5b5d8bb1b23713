"""The classes into which a test splits a collection, and the best scores that they allow."""
