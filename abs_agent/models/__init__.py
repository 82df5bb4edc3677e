"""The Model protocol, the providers behind it, and the wrappers around it."""
