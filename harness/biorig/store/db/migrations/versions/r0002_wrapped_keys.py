"""Wraps every key under the store key."""

import sqlalchemy as sa
from alembic import op

from biorig.store.db import cipher
from biorig.store.db.store_key import StoreKey, check_value

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()
    people = connection.execute(sa.text("SELECT evaluation, person, secret FROM person_keys")).all()
    lab = connection.execute(sa.text("SELECT name, secret FROM lab_keys")).all()

    # Dropped and not updated, so that no old row stays in a table's pages. The column's new name
    # stops an older biorig that is still running from reading a key, or writing one in the clear.
    op.drop_table("person_keys")
    op.drop_table("lab_keys")
    person_keys = op.create_table(
        "person_keys",
        sa.Column("evaluation", sa.Integer, sa.ForeignKey("evaluations.key"), primary_key=True),
        sa.Column("person", sa.String(32), primary_key=True),
        sa.Column("wrapped", sa.LargeBinary, nullable=False),
    )
    if connection.dialect.name == "postgresql":
        op.execute("ALTER TABLE person_keys ALTER wrapped SET STATISTICS 0")
    lab_keys = op.create_table(
        "lab_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("wrapped", sa.LargeBinary, nullable=False),
    )
    key_check = op.create_table(
        "key_check",
        sa.Column("value", sa.LargeBinary, primary_key=True),
        sa.Column("has_stale_copies", sa.Boolean, nullable=False),
    )

    is_backup = not (people or lab) and connection.scalar(sa.text("SELECT count(*) FROM vault"))
    if not is_backup:
        key = StoreKey.of(connection).read_or_make()

        def wrap(secret: bytes, owner: str) -> bytes:
            return cipher.encrypt(key, secret, f"the key {owner}")

        op.bulk_insert(
            key_check, [{"value": check_value(key), "has_stale_copies": bool(people or lab)}]
        )
        op.bulk_insert(
            person_keys,
            [{"evaluation": e, "person": p, "wrapped": wrap(secret, p)} for e, p, secret in people],
        )
        op.bulk_insert(lab_keys, [{"name": n, "wrapped": wrap(secret, n)} for n, secret in lab])

    # Format 0001 also remembered the key file of a backup that failed.
    op.add_column(
        "key_files", sa.Column("was_seen", sa.Boolean, nullable=False, server_default=sa.false())
    )
