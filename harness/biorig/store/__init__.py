"""The journal, the vault and the claims, on SQLite or PostgreSQL."""
