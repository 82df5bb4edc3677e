"""What users run: questions about tables, code generation and evaluation."""
