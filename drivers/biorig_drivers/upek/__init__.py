"""UPEK TouchChip image sensors over USB."""
