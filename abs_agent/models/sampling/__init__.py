"""A request's samples, from the response cache or from calls."""
