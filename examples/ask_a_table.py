"""Ask a question of a file, and look at what stands behind the answer."""

from pathlib import Path

from abs_tasks import ask

result = ask(Path(__file__).with_name("sales.csv"), "What is the total revenue from kettles?")

print(result.status, result.answer)
print(result.code)
for note in result.notes:
    print("Note:", note)
