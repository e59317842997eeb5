"""Several adapters or imagers on one bench, as one TOE with several modalities."""
