"""Runs code in a Jupyter kernel from any earlier state."""
