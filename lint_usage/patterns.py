"""Regular expressions that are compiled when first used. The hook on an unrelated file needs few of them."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        method = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return method


def lazy_pattern[Text: (str, bytes)](pattern: Text, flags: int = 0) -> re.Pattern[Text]:
    return cast("re.Pattern[Text]", _Uncompiled(pattern, flags))
