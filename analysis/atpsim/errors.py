"""The errors that a user is told of without a traceback."""


class InputError(ValueError):
    """A scenario, profile or option is wrong. Nothing has been run."""


class RunError(RuntimeError):
    """The simulator failed. A simulated transfer that gives up is a result, not a failure."""


class IdleKeyWarning(UserWarning):
    """A key was set that can have no effect."""


class PartlyShownWarning(UserWarning):
    """A figure had no room for all that was run."""
