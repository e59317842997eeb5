"""From a lab's files to an evaluation that can start."""
