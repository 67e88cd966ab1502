# The source folders, lowest first. A file may include only from its own folder and from those
# before it, which check_folders.cmake enforces. docs/architecture.md says what each is for.
set(library_folders
  base base/text base/io
  schema wire
  format/encodings format/pages format
  shredder assembler
  text text/json/scan text/json/mapping text/json/inferred text/json text/text_format
  writer/records writer/input writer/output writer/order writer
  table
  query/runtime query/values query/index query/functions query/aggregates query/expr
  query/exec/core query/exec/spill query/exec/scan query/exec/stream query/exec/sort
  query/exec/group query/exec/join query/exec/window
  query/sql query/plan query/plan/passes query/plan/bind query/output query
  arrow_io
  library/inspect library/inspect/html library)

# These see only the public headers of the library.
set(tool_folders tools/common tools/shell tools)
set(python_folders python/native)

# Their speed hardly matters, so they are optimised less, which makes them quicker to compile.
# Planning is not among them: it is much of the time of a small query.
set(cold_folders library/inspect library/inspect/html)
