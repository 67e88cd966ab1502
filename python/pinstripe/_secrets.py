"""Keeps the passwords and tokens in URLs out of messages, file names and folder columns."""

import re

# A password, or the query of an HTTP URL, which is where signatures go.
_PASSWORD = re.compile(r"(://[^/:\s]*:)([^/\s]+)(?=@)")
_QUERY = re.compile(r"(https?://[^?\s]*)(\?[^\s'\"]*)")


class Secrets:
    """Puts a numbered mark in the place of each secret, so that URLs that differ still do."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def hide(self, text: str) -> str:
        return _QUERY.sub(self._marked, _PASSWORD.sub(self._marked, text))

    def reveal(self, url: str) -> str:
        for secret, mark in self._marks.items():
            url = url.replace(mark, secret)
        return url

    def _marked(self, match: re.Match[str]) -> str:
        before, secret = match.groups()
        if secret in self._marks.values():
            return before + secret
        return before + self._marks.setdefault(secret, f"<hidden-{len(self._marks) + 1}>")
