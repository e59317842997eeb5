"""The far end of each wire, with seeded populations and faults."""
