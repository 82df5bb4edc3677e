"""Comparing runs: the figures, and their Markdown, CSV and HTML."""
