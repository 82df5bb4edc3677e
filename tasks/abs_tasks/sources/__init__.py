"""Where tables come from, and how they are described to a model."""
