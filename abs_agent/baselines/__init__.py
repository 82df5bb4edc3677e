"""Rival methods, one to a file."""
