"""The database under a store: SQLite or PostgreSQL, its tables and its writer."""
