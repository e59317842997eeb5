"""A remote TOE, reached over HTTP."""
