"""An adbd on loopback, and a phone behind it."""
