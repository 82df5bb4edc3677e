"""Data-analysis code that has been run."""
