"""Text on its way in and out: code blocks, templates, notes, escaping and printing."""
