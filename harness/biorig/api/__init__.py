"""The REST API: a thin way in to the use cases of `biorig.lab`."""
