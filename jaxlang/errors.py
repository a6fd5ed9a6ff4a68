"""The one exception that stands for a problem which the user can put right."""


class JaxlangError(ValueError):
    """Bad input, or a run that cannot go on. The message is one line that names the cause."""
