"""One name is one person, however it is typed."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from enface.errors import GalleryError

_MAX_NAME = 1000


class BadNameError(GalleryError):
    """The name is no text, or may mean several people."""


class Names:
    """A gallery's names. Spellings that it already holds apart stay apart."""

    def __init__(self, stored: Iterable[str]) -> None:
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in stored:
            self._spellings[_key(name)].append(name)

    def stored(self, name: str) -> str:
        """The spelling that the gallery has, or from now on will have, for this name."""
        name = unicodedata.normalize("NFC", name).strip()
        is_text = not any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
        if not 0 < len(name) <= _MAX_NAME or not is_text:
            raise BadNameError(f"{name[:40]!r}: a name is 1 to {_MAX_NAME} characters of text")
        spellings = self._spellings[_key(name)]
        if not spellings:
            spellings.append(name)
        if name not in spellings and len(spellings) > 1:
            raise BadNameError(f"{name!r} may mean {' or '.join(map(repr, spellings))}; give one")
        return name if name in spellings else spellings[0]

    def others(self, name: str) -> list[str]:
        """The other stored spellings of a stored name."""
        return [other for other in self._spellings[_key(name)] if other != name]


@lru_cache(maxsize=2**17)
def _key(name: str) -> str:
    """Without case, invisible marks, and differences between kinds and runs of spaces."""
    visible = "".join(c for c in name if unicodedata.category(c) != "Cf")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(folded.split())
