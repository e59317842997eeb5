"""Technology TESTs of attack detection: a detector over files, or a vendor's PAD scores."""
