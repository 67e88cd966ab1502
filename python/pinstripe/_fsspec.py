"""Makes the file systems of fsspec answer alike: what is at a path, in a folder and in a file.

Which files make up a table is decided in C++. fsspec's own `glob` and `walk` are of no use for
that, since they pass over links, and over folders that they fail to list.
"""

import os
import threading
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple
from urllib.parse import unquote

# These list a whole tree in one request, where others need one for each folder.
_OBJECT_STORES = {"s3", "gs", "gcs", "abfs", "oss"}
# These have a single connection, which threads must not use at once.
_ONE_CONNECTION = {"ftp", "sftp"}
_connection_lock = threading.RLock()


class Entry(NamedTuple):
    """A file or a folder. `address` is what its file system calls it."""

    address: str
    is_folder: bool
    is_link: bool
    identity: str
    size: int | None


class Store:
    """One fsspec file system. It can be pickled, if that can."""

    def __init__(self, system: Any) -> None:
        self._system = system
        protocols = system.protocol
        self._protocols = {protocols} if isinstance(protocols, str) else set(protocols)
        # By a folder's address, what a listing of a whole tree has found in it.
        self._listed_ahead: dict[str, dict[str, Any]] = {}

    def forget(self) -> None:
        """Drops all cached listings, so that the next are up to date."""
        self._listed_ahead = {}
        with self._turn():
            self._system.invalidate_cache()

    def examine(self, path: str) -> Entry:
        with self._turn():
            info = self._info(path)
            identity = _identity_in(info) or self._real_path(info["name"])
        return self._entry(info, _is_link(info), identity)

    def entry_in(self, folder: Entry, info: Any) -> Entry:
        """Completes one of the values of `list`, with another request only if it needs one."""
        is_link = _is_link(info)
        # A web page's link to a folder need not end in a slash.
        may_be_page = "http" in self._protocols and not info["name"].endswith((".pin", "/"))
        if not is_link and not may_be_page:
            name = info["name"].rstrip("/").rpartition("/")[2]
            return self._entry(info, False, _identity_in(info) or f"{folder.identity}/{name}")
        try:
            return self.examine(info["name"])._replace(is_link=is_link)
        except FileNotFoundError as error:
            if is_link:
                raise _broken_link() from error
            raise

    def list(self, folder: Entry, will_descend: bool) -> dict[str, Any]:
        """By name, fsspec's description of all that is in the folder."""
        address = folder.address.rstrip("/")
        # pyarrow's wrappers have the same protocols, but only fsspec's general `find`.
        lists_trees = self._protocols & _OBJECT_STORES and self._system.async_impl
        if will_descend and lists_trees and address not in self._listed_ahead:
            self._list_tree(address)
        if address in self._listed_ahead:
            return self._listed_ahead[address]
        found: dict[str, Any] = {}
        for info in self._ls(folder.address):
            parent, _, name = info["name"].rstrip("/").rpartition("/")
            if "http" in self._protocols:
                # A page also links to other places, and to itself in other orders.
                if (
                    unquote(parent).removesuffix("/.") != unquote(address)
                    or "?" in name
                    or "#" in name
                ):
                    continue
                name = unquote(name)
            # An object store may list the folder's own marker.
            if info["name"].strip("/") != address.strip("/") and name not in ("", ".", ".."):
                _add(found, name, info)
        return found

    def read(self, file: Entry, start: int, end: int) -> bytes:
        with self._turn():
            fetched = bytes(self._system.cat_file(file.address, start=start, end=end))
        # A plain web server ignores the range, and sends the whole file.
        return fetched[start:end] if len(fetched) == file.size else fetched

    def _turn(self) -> AbstractContextManager[object]:
        return _connection_lock if self._protocols & _ONE_CONNECTION else nullcontext()

    def _entry(self, info: Any, is_link: bool, identity: str) -> Entry:
        is_page = "http" in self._protocols and info.get("mimetype") == "text/html"
        is_folder = info["type"] == "directory" or (is_page and not info["name"].endswith(".pin"))
        if not is_folder and info["type"] != "file" and is_link:
            raise OSError("its file system cannot follow this link; name what it leads to")
        return Entry(info["name"], is_folder, is_link, identity, info.get("size"))

    def _info(self, path: str) -> Any:
        try:
            return self._system.info(path)
        except NotADirectoryError as error:
            raise FileNotFoundError(path) from error
        except FileNotFoundError as error:
            cause = error.__cause__
            # For HTTP, fsspec reports any failure as a missing file.
            if "http" in self._protocols and cause and getattr(cause, "status", None) != 404:
                raise cause from None
            if "file" in self._protocols and os.path.lexists(self._system._strip_protocol(path)):
                raise _broken_link() from error
            raise

    def _real_path(self, address: str) -> str:
        real: str = self._system.ftp.normalize(address) if "sftp" in self._protocols else address
        return real.rstrip("/")

    def _ls(self, address: str) -> Any:
        with self._turn():
            infos = self._system.ls(address, detail=True)
            # For FTP, fsspec gives a refused listing as an empty one, but does not cache it.
            if "ftp" in self._protocols and not infos and address not in self._system.dircache:
                raise PermissionError("the server refuses to list it")
        return infos

    def _list_tree(self, top: str) -> None:
        folders: dict[str, dict[str, Any]] = defaultdict(dict)
        for address, info in self._system.find(top, detail=True).items():
            while address.startswith(top + "/"):
                address, _, name = address.rpartition("/")
                listing = folders[address]
                # The marker of a folder, which may be all that is in it, ends in a slash.
                if name:
                    _add(listing, name, info)
                info = {"name": address, "type": "directory"}
        self._listed_ahead |= folders


def _add(listing: dict[str, Any], name: str, info: Any) -> None:
    # Some programs mark a folder of an object store with an empty object of the same name.
    if name not in listing or info["type"] == "directory":
        listing[name] = info


def _broken_link() -> OSError:
    return OSError("cannot follow the link; mend or remove it")


def _is_link(info: Any) -> bool:
    # The last is how FTP says it.
    return bool(info.get("islink")) or info["type"] == "link" or "slink" in info["type"]


def _identity_in(info: Any) -> str | None:
    if "ino" in info:
        # fsspec leaves out the device, so the times tell apart the inodes of two disks.
        return f"{info['ino']}:{info.get('mtime')}:{info.get('created')}"
    unique: str | None = info.get("unique")
    return unique
