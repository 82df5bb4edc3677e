"""Rival methods, one to a file. `chains` and `breadth` are the loops that they share."""
