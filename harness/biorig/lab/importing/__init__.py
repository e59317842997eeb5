"""Making an evaluation from a table of ATTEMPTs."""
