"""The use cases of a lab that is served all day: named benches, uploads, tokens and streams."""
