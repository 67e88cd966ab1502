"""Files that are not on a local disk. The native module calls these methods."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._fsspec import Entry, Store
    from ._secrets import Secrets

# A thread that waits for a remote read leaves its core to another.
_REMOTE_THREADS = 8


class Stores:
    """What one operation knows of its files. It can be pickled, if its file system can.

    A pattern goes through `hide_secrets` before it is searched for, so no path has any.
    """

    def __init__(self, filesystem: Any, storage_options: Mapping[str, Any] | None) -> None:
        self.filesystem = filesystem
        self._storage_options = dict(storage_options or {})
        # The files that each pattern stood for. They stay the same, whatever is added meanwhile.
        self._matches: dict[bytes, list[bytes]] = {}
        self._files: dict[bytes, Entry] = {}
        self._stores: dict[str, Store] = {}
        self._secrets: Secrets | None = None
        # What the current search has come across.
        self._examined: dict[bytes, Entry] = {}
        self._listings: dict[bytes, dict[str, Any]] = {}

    def threads_for(self, patterns: Iterable[bytes]) -> int | None:
        is_remote = self.filesystem is not None or any(b"://" in pattern for pattern in patterns)
        return max(_REMOTE_THREADS, os.cpu_count() or 1) if is_remote else None

    def matches(self, pattern: bytes) -> list[bytes]:
        """The files that an earlier search found, if there was one."""
        return self._matches.get(pattern, [])

    def files(self) -> list[bytes]:
        """The files that all searches have found."""
        return [path.removeprefix(b"file://") for paths in self._matches.values() for path in paths]

    def hide_secrets(self, pattern: bytes) -> bytes:
        return os.fsencode(self._hide(os.fsdecode(pattern)))

    def begin_search(self, pattern: bytes) -> None:
        self._store_of(pattern).forget()

    def end_search(self, pattern: bytes, paths: list[bytes]) -> None:
        """Keeps only what is needed to read `paths`, since this object travels to executors."""
        self._matches[pattern] = paths
        self._files |= {path: self._examined[path] for path in paths if path in self._examined}
        self._examined, self._listings = {}, {}
        for store in self._stores.values():
            store.forget()

    def examine(self, path: bytes) -> tuple[bool, bool, bytes]:
        entry = self._entry(path)
        return entry.is_folder, entry.is_link, os.fsencode(entry.identity)

    def list_names(self, folder: bytes, will_descend: bool) -> list[bytes]:
        listing = self._store_of(folder).list(self._entry(folder), will_descend)
        self._listings[folder.rstrip(b"/")] = listing
        return [os.fsencode(name) for name in listing]

    def size(self, path: bytes) -> int:
        entry = self._entry(path)
        if entry.size is None:
            entry = self._files[path] = self._store_of(path).examine(entry.address)
        if entry.size is None:
            raise OSError("its server does not tell its size; download it first")
        return int(entry.size)

    def read(self, path: bytes, start: int, end: int) -> bytes:
        return self._store_of(path).read(self._entry(path), start, end)

    def describe(self, error: BaseException) -> bytes:
        text = self._hide(f"{type(error).__name__}: {error}")
        return text.encode(errors="backslashreplace")

    def _entry(self, path: bytes) -> "Entry":
        if entry := self._files.get(path) or self._examined.get(path):
            return entry
        store = self._store_of(path)
        folder, _, name = path.rstrip(b"/").rpartition(b"/")
        info = self._listings.get(folder, {}).get(os.fsdecode(name))
        parent = self._examined.get(folder) or self._examined.get(folder + b"/")
        entry = store.entry_in(parent, info) if info and parent else store.examine(self._url(path))
        self._examined[path] = entry
        return entry

    def _hide(self, text: str) -> str:
        # Imported only now, like the rest that remote files need, so that local work starts sooner.
        from ._secrets import Secrets

        self._secrets = self._secrets or Secrets()
        return self._secrets.hide(text)

    def _url(self, path: bytes) -> str:
        return self._secrets.reveal(os.fsdecode(path)) if self._secrets else os.fsdecode(path)

    def _store_of(self, path: bytes) -> "Store":
        # The protocol, and any credentials, host and port.
        origin = "" if self.filesystem is not None else os.fsdecode(b"/".join(path.split(b"/")[:3]))
        if origin not in self._stores:
            from ._fsspec import Store

            system = self.filesystem
            if system is None:
                import fsspec

                system = fsspec.url_to_fs(self._url(path), **self._storage_options)[0]
            self._stores[origin] = Store(system)
        return self._stores[origin]
