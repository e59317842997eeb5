"""A store on a PostgreSQL server, which several computers share."""
