"""Reading what users bring. Each error names the file, the place and the cure."""
