"""Keeping the work: an answer as a file, and its code as a script or a notebook."""
