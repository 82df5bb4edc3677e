"""Have one model write the steps and another judge them: python second_model.py VERIFIER_MODEL"""

import sys
from pathlib import Path

from abs_tasks import ask

sales = Path(__file__).with_name("sales.csv")
result = ask(sales, "What is the total revenue from kettles?", verifier=sys.argv[1])

print(result.status, result.answer)
print("Calls to write:", result.usage.generation.calls, "and to judge:", result.usage.verification.calls)
