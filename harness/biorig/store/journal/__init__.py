"""Each evaluation's events, and what is kept with them."""
