"""The schema. A change here needs a migration, and a new REVISION."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Delete,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    bindparam,
    delete,
    event,
    false,
    func,
    select,
)

REVISION = "0002"

metadata = MetaData()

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
events = Table(
    "events",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
    Column("hash", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# Apart from the events, which a fold reads whole. The event with that seq holds the digest.
traces = Table(
    "traces",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

# Templates and pictures, sealed under their person's key.
samples = Table(
    "samples",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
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
vault = Table(
    "vault",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
    Column("subject", String(32), primary_key=True),
    Column("person", String(32), nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Apart from the vault: deleting one row here erases a person, wherever the vault was copied.
# A note has a key of its own here too. Each is wrapped under the store key, as are the lab's.
person_keys = Table(
    "person_keys",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
    Column("person", String(32), primary_key=True),
    Column("wrapped", LargeBinary, nullable=False),
)
# PostgreSQL would copy a sample of the keys into its statistics, out of an erasure's reach.
_UNSAMPLED = DDL("ALTER TABLE person_keys ALTER wrapped SET STATISTICS 0")  # type: ignore[no-untyped-call]
event.listen(person_keys, "after_create", _UNSAMPLED.execute_if(dialect="postgresql"))

# Scores and packed templates. The event that was committed with one holds its digest.
blocks = Table(
    "blocks",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
    Column("test", Text, primary_key=True),
    Column("kind", String(32), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

reports = Table(
    "reports",
    metadata,
    Column("evaluation", ForeignKey("evaluations.key"), primary_key=True),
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
