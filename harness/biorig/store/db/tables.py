"""The schema. A change here needs a migration, and a new REVISION."""

from typing import Any

from sqlalchemy import Connection, Delete, bindparam, delete, event, false, func, select
from sqlalchemy.schema import DDL, Column, ForeignKey, MetaData, Table
from sqlalchemy.types import BigInteger, Boolean, Double, Integer, LargeBinary, String, Text

REVISION = "0002"

metadata = MetaData()


def _by_evaluation(name: str, *columns: Column[Any], **options: Any) -> Table:
    """Returns a table whose primary key begins with an evaluation's key."""
    first: Column[int] = Column("evaluation", ForeignKey("evaluations.key"), primary_key=True)
    return Table(name, metadata, first, *columns, **options)


evaluations = Table(
    "evaluations",
    metadata,
    Column("key", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    # The cached status, and the event that it was made after.
    Column("summary", LargeBinary, nullable=False),
    Column("summary_seq", Integer, nullable=False),
    Column("summary_hash", LargeBinary, nullable=False),
)

# Without a rowid the key is the table, so an append dirties one b-tree and not two.
events = _by_evaluation(
    "events",
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
    Column("hash", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# Apart from the events, which a fold reads whole. The event with that seq holds the digest.
traces = _by_evaluation(
    "traces",
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

# Templates and pictures, sealed under their person's key, and the pieces of large samples.
samples = _by_evaluation(
    "samples",
    Column("kind", String(32), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("person", String(32), nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Amendments on their way to the process that holds an evaluation's claim.
inbox = Table(
    "inbox",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("evaluation", ForeignKey("evaluations.key"), nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("answer", Text),
    sqlite_autoincrement=True,
)

# The files that `backup` has written keys to. An erasure must reach them too.
key_files = Table(
    "key_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("was_seen", Boolean, nullable=False, server_default=false()),
)

# One row, which tells the right store key. A backup has none.
key_check = Table(
    "key_check",
    metadata,
    Column("value", LargeBinary, primary_key=True),
    Column("has_stale_copies", Boolean, nullable=False),  # of the keys from before their wrapping
)

# Who a pseudonym is, sealed under that person's key.
vault = _by_evaluation(
    "vault",
    Column("subject", String(32), primary_key=True),
    Column("person", String(32), nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Apart from the vault: deleting one row here erases a person, wherever the vault was copied.
# A note has a key of its own here too. Each is wrapped under the store key, as are the lab's.
person_keys = _by_evaluation(
    "person_keys",
    Column("person", String(32), primary_key=True),
    Column("wrapped", LargeBinary, nullable=False),
)
# PostgreSQL would copy a sample of the keys into its statistics, out of an erasure's reach.
_UNSAMPLED = DDL("ALTER TABLE person_keys ALTER wrapped SET STATISTICS 0")  # type: ignore[no-untyped-call]
event.listen(person_keys, "after_create", _UNSAMPLED.execute_if(dialect="postgresql"))

# Scores and packed templates. The event that was committed with one holds its digest.
blocks = _by_evaluation(
    "blocks",
    Column("test", Text, primary_key=True),
    Column("kind", String(32), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

reports = _by_evaluation(
    "reports",
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

lab_keys = Table(
    "lab_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("wrapped", LargeBinary, nullable=False),
)

# Here and below, a time is in seconds since 1970, and an evaluation is named by its id.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", String(32), nullable=False),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
)

# Browsers that are signed in, and links that sign one in once.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("token", ForeignKey("tokens.digest"), nullable=False),
    Column("is_link", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
)

# Sittings that wait for a bench.
bookings = Table(
    "bookings",
    metadata,
    Column("evaluation", Text, primary_key=True),
    Column("bench", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

answers = Table(
    "answers",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("evaluation", Text),
    Column("created", Double, nullable=False, index=True),
    Column("request", LargeBinary),
    Column("status", Integer),
    Column("body", LargeBinary),
)

placements = Table(
    "placements",
    metadata,
    Column("evaluation", Text, primary_key=True),
    Column("bench", Text, nullable=False),
)

profiles = Table(
    "profiles",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# On PostgreSQL, who took each claim last.
holders = Table(
    "holders",
    metadata,
    Column("claim", Text, primary_key=True),
    Column("holder", BigInteger, nullable=False),
    Column("since", Double, nullable=False),
)


# The seq of an evaluation's last event, in a query of `evaluations`.
LAST_SEQ = select(func.max(events.c.seq)).filter_by(evaluation=evaluations.c.key).scalar_subquery()


def ends(connection: Connection) -> dict[int, int]:
    """Returns the seq of each journal's last event, by its key."""
    return {key: seq or 0 for key, seq in connection.execute(select(evaluations.c.key, LAST_SEQ))}


def deleting(table: Table, *columns: str) -> Delete:
    """Returns a DELETE of the rows whose values in these columns are given with it."""
    return delete(table).filter_by(**{name: bindparam(name) for name in columns})
