"""Which files make up a table: the same ones on a disk, through fsspec and from a server."""

import functools
import glob
import os
import random
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pinstripe
import pyarrow
import pytest
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.utils import infer_storage_options


def make_files(folder, names):
    """Each holds one record, with the file's place in `names` as its id."""
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pinstripe.write(folder / "new.pin", pyarrow.table({"id": [number]}))
        (folder / "new.pin").rename(folder / name)


def ids_in(table, **options):
    return [id for (id,) in pinstripe.query("SELECT id FROM t", t=table, **options).fetchall()]


@pytest.fixture(params=["disk", "url", "filesystem"])
def door(request, tmp_path):
    """Gives the keywords of a query on a pattern within tmp_path."""
    return {
        "disk": lambda pattern: {"table": f"{tmp_path}/{pattern}"},
        "url": lambda pattern: {"table": f"file://{tmp_path}/{pattern}"},
        "filesystem": lambda pattern: {
            "table": pattern,
            "filesystem": DirFileSystem(str(tmp_path), LocalFileSystem()),
        },
    }[request.param]


def test_hidden_and_unfinished_files_are_passed_over(tmp_path, door):
    names = ["_day=1/a.pin", "a.pin", "b/c/a.pin", "_temporary/a.pin", ".a.pin", ".b/a.pin"]
    make_files(tmp_path / "t", [*names, "z.pin.partial", "z.pin.2.partial"])
    assert ids_in(**door("t")) == ids_in(**door("t/")) == [0, 1, 2]
    assert ids_in(**door("t/*")) == [1]
    assert ids_in(**door("t/**/*.pin")) == ids_in(**door("t/**")) == [0, 3, 1, 2]
    assert ids_in(**door("t/.*.pin")) == [4]
    assert ids_in(**door("t/*partial")) == [7, 6]
    with pytest.raises(FileNotFoundError, match=r"z\.pin\.partial is unfinished"):
        ids_in(**door("t/z.pin"))


def test_links_are_followed_and_a_file_counts_once(tmp_path, door):
    make_files(tmp_path, ["t/day=1/a.pin", "t/day=2/a.pin", "far/a.pin", "far.pin"])
    table = tmp_path / "t"
    (table / "current").symlink_to("day=2")
    (table / "a.pin").symlink_to("day=1/a.pin")
    (table / "day=3").symlink_to("../far")
    (table / "day=3/b.pin").symlink_to("../far.pin")
    (table / "day=2/b.pin").hardlink_to(table / "day=2/a.pin")
    for loop in ("day=1/up", "day=2/up"):
        (table / loop).symlink_to("..")
    for pattern in ("t", "t/**/*.pin", "t/*/*.pin"):
        given = door(pattern)
        rows = pinstripe.query("SELECT day, id FROM t", t=given.pop("table"), **given).fetchall()
        assert rows == [(1, 0), (2, 1), (3, 2), (3, 3)], pattern


def test_a_broken_link_is_an_error(tmp_path, door):
    make_files(tmp_path, ["t/day=1/a.pin"])
    (tmp_path / "t/day=2").symlink_to("/unmounted/disk")
    for pattern in ("t", "t/*/a.pin", "t/**/*.pin"):
        with pytest.raises(OSError, match=r"day=2.*cannot follow the link"):
            ids_in(**door(pattern))
    assert ids_in(**door("t/day=1*/*.pin")) == [0]


def test_overlapping_inputs_are_read_once(tmp_path):
    make_files(tmp_path, ["t/a.pin", "t/b.pin"])
    (tmp_path / "link").symlink_to("t")
    inputs = [tmp_path / "t/b.pin", tmp_path / "t", tmp_path / "link/*.pin"]
    pinstripe.merge(inputs, tmp_path / "merged.pin")
    assert ids_in(tmp_path / "merged.pin") == [1, 0]
    (tmp_path / "t/a.jsonl").write_text('{"id": 7}\n')
    pinstripe.shred([tmp_path / "*/*.jsonl", tmp_path / "link/a.jsonl"], tmp_path / "json.pin")
    assert ids_in(tmp_path / "json.pin") == [7]


def test_a_folder_that_cannot_be_read_is_an_error(tmp_path, programs):
    make_files(tmp_path, ["t/open/a.pin", "t/shut/a.pin"])
    for folder in ("open", "shut"):
        (tmp_path / "t" / folder / "a.jsonl").write_text('{"id": 1}\n')
    # The superuser reads any folder, unless it gives up the right to.
    rights = "-dac_override,-dac_read_search"
    as_user = ["setpriv", f"--bounding-set={rights}"] if os.geteuid() == 0 else []
    (tmp_path / "t/shut").chmod(0)
    try:
        for arguments in (
            ["shred", "t/*/*.jsonl", "-o", "out.pin"],
            ["shred", "t/*/a.jsonl", "-o", "out.pin"],
            ["cat", "t/**/*.pin"],
            ["query", "SELECT COUNT(*) FROM 't'"],
        ):
            command = [*as_user, programs / "pinstripe", *arguments]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert (done.returncode, done.stdout) == (1, ""), arguments
            assert "t/shut" in done.stderr and "Permission denied" in done.stderr
    finally:
        (tmp_path / "t/shut").chmod(0o700)


@pytest.mark.parametrize("failure", [ConnectionResetError, PermissionError, FileNotFoundError])
def test_a_failed_listing_is_an_error(tmp_path, failure):
    class Failing(LocalFileSystem):
        def ls(self, path, **options):
            if path.endswith("day=2"):
                raise failure("refused")
            return super().ls(path, **options)

    make_files(tmp_path, ["day=1/a.pin", "day=2/a.pin"])
    for pattern in ("", "*/*.pin", "**/*.pin"):
        with pytest.raises(OSError, match=r"day=2: cannot list it.*refused"):
            ids_in(f"{tmp_path}/{pattern}", filesystem=Failing())


@pytest.mark.parametrize("seed", range(10))
def test_random_globs_match_what_pythons_do(tmp_path, seed):
    rng = random.Random(seed)
    folders = ["a", "ab", "b c", ".h", "_u", "k=1", "[x]", "é"]
    files = ["a.pin", "ab.pin", ".a.pin", "_b.pin", "b?.pin"]
    names = sorted(
        {
            "/".join([*rng.choices(folders, k=rng.randrange(4)), rng.choice(files)])
            for _ in range(20)
        }
    )
    make_files(tmp_path, names)
    memory = MemoryFileSystem()
    for name in names:
        memory.pipe_file(f"{tmp_path}/{name}", (tmp_path / name).read_bytes())
    for _ in range(20):
        steps = rng.choices(["*", "**", "a", "a*", "?", "[!a]*", ".*", "k=*"], k=rng.randrange(3))
        pattern = "/".join([*steps, rng.choice(["*.pin", "a*.pin", "?.pin", "[ab]?.pin"])])
        matches = glob.glob(pattern, root_dir=tmp_path, recursive=True)  # noqa: PTH207
        expected = sorted({names.index(name) for name in matches})
        for protocol in ("", "file://", "memory://"):
            try:
                found = ids_in(f"{protocol}{tmp_path}/{pattern}")
            except FileNotFoundError:
                found = []
            assert found == expected, f"{protocol}{pattern}"
    memory.rm(str(tmp_path), recursive=True)


class HostedFileSystem(LocalFileSystem):
    """Takes its host and credentials from the URL and lists bare paths, as ftp and hdfs do."""

    protocol = "hosted"

    def __init__(self, **address):
        super().__init__()
        expected = {"host": "store", "port": 21, "username": "me", "password": "p=sesame"}
        if address != expected:
            raise ConnectionError(f"no way into hosted://me:{address.get('password')}@store")

    @classmethod
    def _strip_protocol(cls, path):
        return infer_storage_options(path)["path"].rstrip("/")

    @staticmethod
    def _get_kwargs_from_urls(url):
        options = infer_storage_options(url)
        return {name: options[name] for name in options.keys() - {"protocol", "path"}}


def test_a_url_keeps_its_host_and_hides_its_password(tmp_path):
    fsspec.register_implementation("hosted", HostedFileSystem)
    make_files(tmp_path, ["day=1/a.pin", "day=2/a.pin"])
    url = f"hosted://me:p=sesame@store:21{tmp_path}"
    for table in (url, f"{url}/*/*.pin"):
        assert pinstripe.query("SELECT * FROM t", t=table).columns == ["id", "day"]
        assert ids_in(table) == [0, 1]
    assert "sesame" not in repr(pinstripe.open(url))
    assert "sesame" not in str(pinstripe.query("EXPLAIN SELECT id FROM t", t=url).fetchall())
    with pytest.raises(ValueError, match="line 1") as failure:
        pinstripe.query(f"SELECT absent FROM '{url}'")
    assert "sesame" not in str(failure.value)
    (tmp_path / "day=1/a.pin").write_text("damaged")
    for table in (url, f"{url}/absent.pin", f"{url}/absent*", url.replace(":21", ":22")):
        with pytest.raises((OSError, ValueError), match="hosted://me:") as failure:
            ids_in(table)
        assert "sesame" not in str(failure.value)


class Pages(SimpleHTTPRequestHandler):
    def send_head(self):
        if "/busy/" in self.path and self.path.endswith(".pin"):
            return self.send_error(503)
        if "/signed.pin" in self.path and not self.path.endswith("?signature=sesame"):
            return self.send_error(403)
        return super().send_head()

    def log_message(self, *_):
        pass


def test_a_web_server_gives_files_folders_and_globs(tmp_path):
    make_files(tmp_path, ["t/day=1/a b.pin", "t/day=2/a.pin", "signed.pin", "u/busy/a.pin"])
    handler = functools.partial(Pages, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for pattern in ("t", "t/", "t/day=*/*.pin", "t/**/*.pin"):
            rows = pinstripe.query("SELECT day, id FROM t", t=f"{url}/{pattern}").fetchall()
            assert rows == [(1, 0), (2, 1)], pattern
        assert ids_in(f"{url}/signed.pin?signature=sesame") == [2]
        with pytest.raises(OSError, match="403") as failure:
            ids_in(f"{url}/signed.pin?signature=old-sesame")
        assert "sesame" not in str(failure.value)
        with pytest.raises(OSError, match="503"):
            ids_in(f"{url}/u/*/a.pin")
        server.shutdown()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    make_files(tmp_path, ["t/a.pin"])
    monkeypatch.setenv("HOME", str(tmp_path))
    assert ids_in("~/t") == ids_in("~/t/*.pin") == ids_in(Path("~/t/a.pin")) == [0]
