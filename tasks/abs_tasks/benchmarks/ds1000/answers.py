"""The benchmark's rule for finding the code in a model's raw text."""


def extract_solution(output: str) -> str:
    """Whitespace is kept, since the answer may be the body of a function."""
    code = output.partition("</code>")[0].replace("```python", "").partition("```")[0]
    return code.partition("\nEND SOLUTION")[0].replace("<code>", "")
