"""Write code that must pass an assert. Uses the embedded model unless ABS_MODEL names another."""

import pandas as pd

from abs_tasks import write_code

orders = pd.DataFrame({"customer": ["Ana", "Ben", "Ana"], "amount": [20, 15, 30]})

result = write_code(
    "Total the amount for each customer, as a dict called totals.",
    orders,
    check="assert totals['Ben'] == 15",
)

print(result.status)
print(result.code)
print(result.answer)
