"""What a profile says: its TESTs, SETTINGs, limits and criteria."""
