"""The protocols that devices speak, with no knowledge of an evaluation."""
