"""From a question to a saved answer: the core that every front end shares."""
