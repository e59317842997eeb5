"""A tester at a terminal, as the presenter."""
