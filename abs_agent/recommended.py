"""The hosted model that help texts, errors and the docs give as their example."""

RECOMMENDED_MODEL = "openai/gpt-6-luna"
