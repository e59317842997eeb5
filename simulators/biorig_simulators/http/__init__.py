"""A remote TOE on a loopback HTTP server."""
