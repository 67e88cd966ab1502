// What a textual input format provides. The reading thread only cuts the text into runs of whole
// records, many megabytes each; the threads that build row groups turn the runs into wire bytes.
// All text is decompressed, and has lost its byte order mark.
#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

struct TextCut {
  size_t size = 0;
  // Whatever the converter has to know of the text before the run, such as that an array is open.
  int context = 0;
};

// Follows one input from its start to its end.
class TextCutter {
 public:
  virtual ~TextCutter() = default;

  // `text` starts where the last run ended. Gives a long prefix that ends between records. With a
  // size of 0 it is asked again, about a longer text. If `is_last`, the run is all of `text`, which
  // may be empty. It never fails: faults are for the converter to find.
  virtual TextCut Cut(PaddedView text, bool is_last) = 0;
};

struct TextRun {
  PaddedView text;
  int context = 0;
  bool is_last = false;  // Of its input.
};

// Takes a run's records, in order. Each `source` is the record's part of the run's text.
class RecordSink {
 public:
  explicit RecordSink(Buffer<char>& wire) : wire(wire) {}
  virtual ~RecordSink() = default;

  // What was appended to `wire` since the last call is a record. It need not be regular, and it is
  // checked again as it is shredded.
  virtual void Accept(std::string_view source) = 0;

  // Drops what was appended instead. `at` points into `source`, at the fault if that is known. The
  // sink puts the file, line and record before `fault`. Returns whether to go on with the next.
  virtual bool Refuse(std::string_view source, const char* at, const absl::Status& fault) = 0;

  Buffer<char>& wire;
};

// Use it from one thread. It gets runs of any input, in any order.
class TextConverter {
 public:
  virtual ~TextConverter() = default;
  virtual void Convert(const TextRun& run, RecordSink& sink) = 0;
};

// Any number of threads may share it. It outlives what it makes.
class TextSyntax {
 public:
  virtual ~TextSyntax() = default;
  virtual std::unique_ptr<TextCutter> NewCutter() const = 0;
  virtual std::unique_ptr<TextConverter> NewConverter() const = 0;
};

}  // namespace pinstripe
