pinstripe_folder(query USES base format shredder assembler table
  LINKS PkgConfig::re2 PkgConfig::utf8proc)
# Nothing reads errno or the exception flags, and keeping them right would rule out vectors.
set_source_files_properties(functions/math.cc PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
