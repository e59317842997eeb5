"""Wire protocols: bytes in, typed replies out. They know nothing of TRIALs."""
