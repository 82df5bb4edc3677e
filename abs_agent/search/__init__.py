"""The beam loop, and trust, uncertainty, width, merging and voting as pure functions."""
