"""Runs inside the kernel, and watches what a step's pandas calls do to rows.

The kernel may be the user's own environment, so this needs only Python 3.10 and pandas 1.5. The modules are
sent as one source, so they import names from each other and never share a private name.
"""
