"""A development board that prints its results."""
