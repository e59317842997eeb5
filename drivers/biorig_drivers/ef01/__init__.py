"""The EF01 family of serial fingerprint modules: R307, R503, ZFM, AS608 and their kin."""
