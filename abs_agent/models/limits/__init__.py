"""Budgets, prices, and the limit on calls at once."""
