"""EF01 serial fingerprint modules as a TOE."""
