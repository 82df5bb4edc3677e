"""One question for smolagents, in its own environment. See __main__.py."""

import pandas as pd
from job import SAMPLING, counted, finish, job
from smolagents import CodeAgent, OpenAIModel

# smolagents prints the table into the task, and a small model then tries to type it out again.
LOADED = "The table is already loaded as the pandas DataFrame `df`. Do not create it or read it again."

model = OpenAIModel("embedded", api_base=job["api_base"], api_key=job["api_key"], **SAMPLING)
model.client.chat.completions.create = counted(model.client.chat.completions.create)
agent = CodeAgent(tools=[], model=model, additional_authorized_imports=["pandas.*", "numpy.*"])
task = f"{job['question']}\n{LOADED}"
result = agent.run(task, additional_args={"df": pd.read_csv(job["file"])}, return_full_result=True)
finish(result.output, warned=result.state != "success")
