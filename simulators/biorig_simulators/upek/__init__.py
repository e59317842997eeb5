"""A UPEK TouchChip image sensor, as a pyusb backend."""
