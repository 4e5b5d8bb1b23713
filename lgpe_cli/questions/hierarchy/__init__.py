"""The order of the tests, and where one more sits in it."""
