import pytest

from abs_tasks.text.code_blocks import find_code


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("Sure!\n\n```python\nx = 1\n```\nThat gives 1.", "x = 1"),
        ("```Python\r\nx = 1\r\ny = 2\r\n```", "x = 1\ny = 2"),
        ("Here: ```py\nx = 1```", "x = 1"),
        ("Try ```python answer = 1``` now", "answer = 1"),
        ("```\nx = 1\n```\nOutput:\n```\n1\n```", "x = 1"),
        ("```bash\npip install pandas\n```\n```python\nx = 1\n```\n```\n1\n```", "x = 1"),
        (
            "1. First\n   ```python\n   if x:\n       y = 1\n   ```\n2. Then\n```python\nz = y\n```",
            "if x:\n    y = 1\nz = y",
        ),
        ("```python\nx = 1", "x = 1"),
        ("```python\nx = 1\n``", "x = 1"),
        ("~~~python\nx = 1\n~~~", "x = 1"),
        ("```python\nx = '```' + y\n```", "x = '```' + y"),
        ("x = 1\ny = 2\n```", "x = 1\ny = 2"),
        ("It is this one:\n```", None),
        ("The answer is 42.", None),
        ("answer = 42", None),
        ("```python\n```", None),
        ('```json\n{"answer": 42}\n```', None),
    ],
)
def test_code_is_found_in_chatty_replies(reply, code):
    assert find_code(reply) == code
