"""One search under way: its calls, its states, and the result that it ends in."""
