"""Tasks whose steps run in a sandbox."""
