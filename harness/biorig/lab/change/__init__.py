"""Changes to an evaluation that has begun."""
