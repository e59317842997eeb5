"""A TOE with several modalities, over a corpus (ISO/IEC 19795-2 Amd 1)."""
