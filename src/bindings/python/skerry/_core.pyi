# What the package passes on to its users. native/ defines the rest, and checks each call's types.

import enum
from typing import Any

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

class Backend(enum.Enum):
    serial = 0
    openmp = 1
    cuda = 2
    hip = 3

version: str

def built_backends() -> list[Backend]: ...
def parse_backend(name: str, /) -> Backend: ...
def __getattr__(name: str) -> Any: ...
