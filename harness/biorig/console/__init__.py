"""The console: the lab's pages. They read as the API does, and act through it."""
