"""UPEK TouchChip image sensors, alone or paired with a matcher."""
