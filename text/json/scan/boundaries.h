// Where records start and end, found without tokens, and in text that may be malformed.
#pragma once

#include <memory>
#include <string_view>

#include "text/text_syntax.h"

namespace pinstripe::json {

// A run's context.
enum RunContext : uint8_t { kAtTop, kInArray };

// What the records are. Only a few well-known types are written as anything but objects.
enum class RecordForm : uint8_t { kNoArray, kMayBeArray };

std::unique_ptr<TextCutter> NewCutter(RecordForm form);

const char* SkipSpace(const char* at, const char* end);

// Whether an array of records starts at `at`. A line such as "[INFO] started" is only a bad record.
bool OpensArray(const char* at, const char* end, RecordForm form);

// Whether the object from `at` to `value_end`, outside any array, is a record, and not a piece of
// one that has lost its start, as in `{"sku":7}],"total":3}`. The run lies from `begin` to `end`.
bool StandsAlone(const char* begin, const char* at, const char* value_end, const char* end);

// Text is indexed in windows of at least this size, so that it and its tokens stay in the cache.
inline constexpr ptrdiff_t kWindowBytes = 32 << 10;

// The end of the window that starts with a record at `begin`. It lies between records if the lines
// show where that is, and otherwise after a closing brace.
const char* EndOfWindow(const char* begin, const char* end, RunContext context);

// The end of the value that starts at `at`, if it is well-formed.
const char* EndOfValue(const char* at, const char* end);

// The end of a malformed record outside any array: that of its line or, if it is pretty-printed,
// of the lines that belong to it. `begin` is the start of the run.
const char* EndOfBadLines(const char* begin, const char* at, const char* end);

}  // namespace pinstripe::json
