"""What can go wrong, sorted by who can put it right."""


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message says what to change."""


class UnknownModel(InputError):
    """No provider, hub or file has a model of this name."""


class ProviderError(Exception):
    """The provider cannot serve us at all (a bad key, a spent quota), so the search ends at once."""


class CallFailed(ProviderError):
    """One call was lost, retries included. A search goes on without it while other calls succeed."""


class ContextOverflow(CallFailed):
    """The prompt is longer than the model accepts."""


class BudgetSpent(Exception):
    """The next call would pass a limit. The message names the limit."""
