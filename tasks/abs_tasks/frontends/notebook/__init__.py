"""The Python calls, which show their progress in the cell when they run in a notebook."""
