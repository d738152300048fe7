class Error(Exception):
    """The base of swell's exceptions."""


class CompileError(Error):
    """The IR or an option is wrong, or the IR uses something that swell does not support."""


class RunError(Error):
    """A kernel could not be launched, faulted, or broke a rule of the hardware."""
