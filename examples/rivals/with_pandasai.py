"""One question for PandasAI, in its own environment. See __main__.py."""

import pandasai
import pandasai_litellm.litellm as bridge
from job import SAMPLING, counted, finish, job
from pandasai.core.response.error import ErrorResponse

# PandasAI rejects code that does not call this function, and a small model seldom sees that it must.
THROUGH_SQL = (
    "Get the data by calling `execute_sql_query` with SQL on the table above. "
    "That function already exists. Do not define it, and do not create or read the data yourself."
)

bridge.completion = counted(bridge.completion)
model = bridge.LiteLLM(model="openai/embedded", api_base=job["api_base"], api_key=job["api_key"], **SAMPLING)
pandasai.config.set({"llm": model})
response = pandasai.read_csv(job["file"]).chat(f"{job['question']}\n{THROUGH_SQL}")
finish(None if isinstance(response, ErrorResponse) else response.value)
