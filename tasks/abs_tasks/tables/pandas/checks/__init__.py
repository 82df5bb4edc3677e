"""Checks on what a step really did. None of them calls a model."""
