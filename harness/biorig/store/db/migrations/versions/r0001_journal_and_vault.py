"""The journal and the vault."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _evaluation() -> sa.Column[int]:
    return sa.Column("evaluation", sa.Integer, sa.ForeignKey("evaluations.key"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "evaluations",
        sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("summary", sa.LargeBinary, nullable=False),
        sa.Column("summary_seq", sa.Integer, nullable=False),
        sa.Column("summary_hash", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "events",
        _evaluation(),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("hash", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "traces",
        _evaluation(),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "samples",
        _evaluation(),
        sa.Column("kind", sa.String(32), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("person", sa.String(32), nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "inbox",
        sa.Column("key", sa.Integer, primary_key=True),
        sa.Column("evaluation", sa.Integer, sa.ForeignKey("evaluations.key"), nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("answer", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table("key_files", sa.Column("path", sa.Text, primary_key=True))
    op.create_table(
        "vault",
        _evaluation(),
        sa.Column("subject", sa.String(32), primary_key=True),
        sa.Column("person", sa.String(32), nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "person_keys",
        _evaluation(),
        sa.Column("person", sa.String(32), primary_key=True),
        sa.Column("secret", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE person_keys ALTER secret SET STATISTICS 0")
    op.create_table(
        "blocks",
        _evaluation(),
        sa.Column("test", sa.Text, primary_key=True),
        sa.Column("kind", sa.String(32), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "reports",
        _evaluation(),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "lab_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("secret", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.String(32), nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("revoked", sa.Double),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("token", sa.LargeBinary, sa.ForeignKey("tokens.digest"), nullable=False),
        sa.Column("is_link", sa.Boolean, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_table(
        "bookings",
        sa.Column("evaluation", sa.Text, primary_key=True),
        sa.Column("bench", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "answers",
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("evaluation", sa.Text),
        sa.Column("created", sa.Double, nullable=False, index=True),
        sa.Column("request", sa.LargeBinary),
        sa.Column("status", sa.Integer),
        sa.Column("body", sa.LargeBinary),
    )
    op.create_table(
        "placements",
        sa.Column("evaluation", sa.Text, primary_key=True),
        sa.Column("bench", sa.Text, nullable=False),
    )
    op.create_table(
        "profiles",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "holders",
        sa.Column("claim", sa.Text, primary_key=True),
        sa.Column("holder", sa.BigInteger, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
    )
