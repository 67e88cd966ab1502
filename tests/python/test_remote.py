"""Reading through fsspec, from an S3 server on loopback that the tests start."""

import json
import subprocess

import pinstripe
import pyarrow
import pytest
import s3fs
from fsspec.implementations.local import LocalFileSystem
from moto.server import ThreadedMotoServer

TWO_COLUMNS = "SELECT SUM(latency_ms), MAX(user_id % 1000) FROM t"


class CountingFileSystem(LocalFileSystem):
    cachable = False

    def __init__(self, failing_read=None):
        super().__init__()
        self.reads = []
        self.failing_read = failing_read

    def cat_file(self, path, start=None, end=None):
        self.reads.append(end - start)
        if self.failing_read is not None and len(self.reads) > self.failing_read:
            raise ConnectionResetError("gone")
        return super().cat_file(path, start, end)


class InterruptedFileSystem(LocalFileSystem):
    def info(self, path):
        raise KeyboardInterrupt


@pytest.fixture(scope="module")
def s3_options(requests):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    host, port = server.get_host_and_port()
    options = {"endpoint_url": f"http://{host}:{port}", "key": "test", "secret": "test"}
    options["client_kwargs"] = {"region_name": "eu-west-1"}
    options["config_kwargs"] = {"proxies": {}}
    store = s3fs.S3FileSystem(**options)
    store.mkdir("logs")
    for name in ("day=1/a.pin", "day=2/a.pin", "_unfinished/a.pin"):
        store.put_file(str(requests), f"logs/{name}")
    for marker in ("day=1", "day=2/", "day=3/"):
        store.call_s3("put_object", Bucket="logs", Key=marker)
    yield options
    server.stop()


def test_s3_gives_what_the_disk_does(s3_options, requests):
    local = pinstripe.open(requests)
    remote = pinstripe.open("s3://logs/day=1/a.pin", storage_options=s3_options)
    assert list(remote.serialized()) == list(local.serialized())
    assert pinstripe.verify("s3://logs/day=1/a.pin", storage_options=s3_options)
    columns = ["url", "spans.name"]
    assert pyarrow.table(remote.scan(columns)) == pyarrow.table(local.scan(columns))
    for table in ("s3://logs", "s3://logs/day=*/*.pin"):
        sql = f"SELECT day, COUNT(*) FROM '{table}' GROUP BY 1 ORDER BY 1"
        assert pinstripe.query(sql, storage_options=s3_options).fetchall() == [
            (1, 20000),
            (2, 20000),
        ]
    with pytest.raises(FileNotFoundError, match="s3://logs/absent"):
        pinstripe.open("s3://logs/absent*", storage_options=s3_options)


def test_s3_lists_a_tree_in_one_request(s3_options, monkeypatch):
    operations = []
    call = s3fs.S3FileSystem._iterdir

    def counted(self, *arguments, **options):
        operations.append(options)
        return call(self, *arguments, **options)

    monkeypatch.setattr(s3fs.S3FileSystem, "_iterdir", counted)
    for table in ("s3://logs", "s3://logs/day=*/*.pin", "s3://logs/**/*.pin"):
        operations.clear()
        pinstripe.query("SELECT 1 FROM t", t=table, storage_options=s3_options)
        assert len(operations) == 1, table


def test_a_query_fetches_little_beside_its_columns(make_requests, programs):
    path = make_requests(200_000)
    summary = json.loads(
        subprocess.check_output([programs / "pinstripe", "inspect", "--json", path])
    )
    wanted = sum(c["bytes"] for c in summary["columns"] if c["column"] in ("latency_ms", "user_id"))
    store = CountingFileSystem()
    [(total, greatest)] = pinstripe.query(TWO_COLUMNS, t=path, filesystem=store).fetchall()
    assert [(pytest.approx(total), greatest)] == pinstripe.query(TWO_COLUMNS, t=path).fetchall()
    assert wanted < sum(store.reads) < 1.3 * wanted
    assert len(store.reads) <= 2 + 5 * summary["row_groups"]


@pytest.mark.parametrize("failing_read", [0, 2, 9])
def test_a_failed_read_is_an_error(requests, failing_read):
    with pytest.raises(OSError, match=r"requests\.pin.*gone"):
        pinstripe.query(
            TWO_COLUMNS, t=requests, filesystem=CountingFileSystem(failing_read)
        ).fetchall()


def test_ctrl_c_during_a_listing_is_not_an_error_of_the_store(requests):
    with pytest.raises(KeyboardInterrupt):
        pinstripe.query(TWO_COLUMNS, t=requests, filesystem=InterruptedFileSystem())
