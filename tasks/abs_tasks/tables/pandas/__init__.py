"""Steps in pandas: what they did to the rows, and what the checks say of it."""
