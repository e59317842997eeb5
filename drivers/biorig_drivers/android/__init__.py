"""An Android phone: what its dumps, log and screen say, and the commands that work it."""
