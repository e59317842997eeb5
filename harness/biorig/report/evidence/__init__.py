"""The evidence bundle: writing, signing, reading and verifying it."""
