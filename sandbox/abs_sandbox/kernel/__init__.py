"""The code that runs inside the kernel.

It is loaded by path into the user's interpreter, so it keeps to Python 3.10, relative imports and what
ipykernel brings. The host imports only the value codec from here.
"""
