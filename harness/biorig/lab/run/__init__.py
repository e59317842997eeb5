"""Running a sitting on a bench."""
