"""The server's named benches, their queues and their sittings."""
