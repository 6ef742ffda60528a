"""Our own regular expressions. There are hundreds, and compiling all would slow every start."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Called once for each name, so later uses cost no more than a compiled pattern's."""
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Lazy(source, flags))
