"""One question for PandasAI, in its own environment. See __main__.py."""

import pandasai
import pandasai_litellm.litellm as bridge
from job import SAMPLING, counted, finish, job
from pandasai.core.response.error import ErrorResponse

bridge.completion = counted(bridge.completion)
model = bridge.LiteLLM(model="openai/embedded", api_base=job["api_base"], api_key=job["api_key"], **SAMPLING)
pandasai.config.set({"llm": model})
response = pandasai.read_csv(job["file"]).chat(job["question"])
finish(None if isinstance(response, ErrorResponse) else response.value)
