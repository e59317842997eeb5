"""The records that make up the state of an evaluation."""
