"""Alembic migrations. None may rewrite an event: the hashes are of the stored bytes."""
