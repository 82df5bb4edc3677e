"""Reading tables, describing them, and answering questions about them."""
