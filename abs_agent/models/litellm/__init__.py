"""Calls to providers, through LiteLLM."""
