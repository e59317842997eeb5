"""The bundled adapters, imagers, matchers, finders and presenters, found by entry point."""
