"""Application profiles that ship with biorig, as commented TOML."""
