"""The files that the manual's examples name."""

import gzip
import shutil
import subprocess

import pinstripe
import pyarrow
import pyarrow.parquet

SHOP = """syntax = "proto3"; package shop; import "google/protobuf/any.proto";
message Event { google.protobuf.Any event = 1; }
message Order { message Item { int32 price = 1; } string user = 1; repeated Item items = 2; }"""


def make_example_files(root, programs, folder):
    for name in ("archive", "logs/day=2024-05-02/region=us", "models", "sizes"):
        (folder / name).mkdir(parents=True)
    shutil.copy(root / "testdata/document.proto", folder)
    add_requests(root, programs, folder)
    add_traces(root, folder)
    add_json(folder)
    add_small_tables(folder)


def add_requests(root, programs, folder):
    proto = (root / "bench/request.proto").read_text()
    (folder / "request.proto").write_text(proto)
    (folder / "request_v2.proto").write_text(proto.replace("int32 status", "int64 status"))
    records = subprocess.check_output([programs / "generate_requests", "500", "1"])
    (folder / "requests.pb").write_bytes(records)
    (folder / "collector").write_text("#!/bin/sh\ncat requests.pb\n")
    (folder / "collector").chmod(0o755)
    (folder / "report.sql").write_text("SELECT status, COUNT(*) FROM t GROUP BY 1")

    request = pinstripe.load_type(folder / "request.proto")
    bad = request(spans=[{"name": "?"}]).SerializeToString().replace(b"?", b"\xff")
    (folder / "bad.pb").write_bytes(records + bytes([len(bad)]) + bad)
    table = folder / "requests.pin"
    pinstripe.shred(folder / "requests.pb", table, request, row_group_records=100)
    partition = "logs/day=2024-05-02/region=us/0"
    for name in ("monday", "tuesday", "old", "logs/app-1", "archive/a", partition):
        shutil.copy(table, folder / f"{name}.pin")
    damaged = bytearray(table.read_bytes())
    damaged[damaged.index(next(pinstripe.open(table).records(where="status = 404")).trace_id)] ^= 1
    (folder / "archive/b.pin").write_bytes(damaged)
    services = pinstripe.query("SELECT DISTINCT service AS name, 'web' AS team FROM t", t=table)
    pinstripe.write(folder / "services.pin", services)
    pyarrow.parquet.write_table(pyarrow.table(services), folder / "logs.parquet")


def add_traces(root, folder):
    proto = folder / "opentelemetry-proto/opentelemetry/proto/trace/v1/trace.proto"
    proto.parent.mkdir(parents=True)
    # An AnyValue is a value of mixed types only in OpenTelemetry's own packages.
    schema = (root / "tests/query/traces.proto").read_text()
    proto.write_text(schema.replace("package traces", "package opentelemetry.proto.trace.v1"))
    subprocess.run(["protoc", "-I", proto.parent, "-o", folder / "otlp.desc", proto], check=True)

    def attributes(key, text):
        return [{"key": key, "value": {"string_value": text}}]

    def span(number, name, start_us, end_us, **more):
        times = {"start_time_unix_nano": start_us * 1000, "end_time_unix_nano": end_us * 1000}
        return {"trace_id": bytes([number]), "name": name, **times, **more}

    get = attributes("http.method", "GET")
    spans = [
        span(1, "get", 1000, 3000, attributes=get),
        span(2, "get", 60_000_000, 60_005_000, attributes=get, status={"code": 2}),
        span(3, "db", 0, 500),
    ]
    resource = {"attributes": attributes("service.name", "cart")}
    traces = pinstripe.load_type(proto)(
        resource_spans=[{"resource": resource, "scope_spans": [{"spans": spans}]}]
    )
    pinstripe.write(folder / "traces.pin", [traces])
    record = traces.SerializeToString()
    framed = len(record).to_bytes(4) + record
    (folder / "traces.zst").write_bytes(pyarrow.compress(framed, "zstd", asbytes=True))


def add_json(folder):
    lines = b"""{"status": 200, "http.method": "GET", "seconds": "0.5"}
{"status": "timeout", "http.method": "GET", "seconds": "-"}
"""
    (folder / "logs.jsonl").write_bytes(lines)
    (folder / "logs/a.jsonl.gz").write_bytes(gzip.compress(lines))
    (folder / "mixed.jsonl").write_text('{"v": 9} {"v": 100} {"v": "250"} {"v": "-"}')
    pinstripe.shred(folder / "mixed.jsonl", folder / "mixed.pin")


def add_small_tables(folder):
    def load(text, name=""):
        (folder / "scratch.proto").write_text(text)
        return pinstripe.load_type(folder / "scratch.proto", name)

    (folder / "onnx.proto").write_text(
        'syntax = "proto3"; package onnx; message ModelProto { int64 ir_version = 1; }'
    )
    (folder / "models/a.onnx").write_bytes(b"\x08\x09")

    for name, kind in (("a", "int32"), ("b", "double")):
        sized = load(f'syntax = "proto3"; message Blob {{ {kind} size = 4; }}')
        pinstripe.write(folder / f"sizes/{name}.pin", [sized(size=1)])

    event = load(SHOP, "Event")()
    event.event.Pack(load(SHOP, "Order")(user="ann", items=[{"price": 2}, {"price": 3}]))
    pinstripe.write(folder / "events.pin", [event])

    document = pinstripe.load_type(folder / "document.proto")
    names = [
        {"Language": [{"Code": "en-us"}, {"Code": "en"}], "Url": "http://A"},
        {"Url": "http://B"},
        {"Language": [{"Code": "en-gb"}]},
    ]
    pinstripe.write(
        folder / "documents.pin",
        [document(DocId=10, Name=names), document(DocId=20, Name=[{"Url": "http://C"}])],
    )
