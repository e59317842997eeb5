from tests.store.databases import lab, postgres

__all__ = ["lab", "postgres"]
