"""Android phones over ADB: their own unlock, or a vendor's app."""
