"""Finds the database at a store's location. No message repeats a URL: it may hold a password."""

import re
from importlib.util import find_spec
from pathlib import Path

from biorig.errors import BadInput, CannotWork
from biorig.store.db.base import Database
from biorig.store.db.sqlite import FILE_NAME, Sqlite


def database_at(location: str | Path) -> Database:
    text = str(location)
    if url := re.fullmatch(r"sqlite:///([^?:][^?]*)", text):
        return Sqlite(Path(url[1]))
    if url := re.fullmatch(r"(?i)postgres(?:ql)?(?:\+psycopg)?://(.*)", text.strip()):
        if not find_spec("psycopg"):
            raise CannotWork(
                "PostgreSQL needs psycopg; install it: pip install 'biorig[postgres]'",
                field="store",
            )
        from biorig.store.db.postgres.database import Postgres

        return Postgres(f"postgresql://{url[1]}")
    if not text.strip() or re.search(r"^\s*[\w+]{2,}:|://|\b(password|dbname)\s*=", text):
        raise BadInput(
            "give a folder, sqlite:///path/to/file.db or postgresql://user@host/database",
            field="store",
        )
    database = Sqlite(Path(text).expanduser() / FILE_NAME)
    with database.explained():
        if database.folder.is_file():
            raise BadInput(f"{database.folder} is a file; give a folder", field="store")
    return database
