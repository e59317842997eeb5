"""Loading an evaluation from its store, and what every use case needs beside it."""
