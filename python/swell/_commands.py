import functools

from ._errors import Error


@functools.cache
def find_command(name: str) -> str:
    """The path of a command that was installed with this package."""
    from importlib import metadata

    for file in metadata.files("swell") or []:
        if file.name == name:
            return str(file.locate())
    raise Error(f"{name} is missing from this installation")
