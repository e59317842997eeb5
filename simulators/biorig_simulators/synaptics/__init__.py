"""A Synaptics match-on-chip sensor, as a pyusb backend."""
