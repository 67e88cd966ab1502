// Infers a schema from JSON records.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pinstripe/schema.h"
#include "text/text_syntax.h"

namespace pinstripe {

// Learns what a schema has to hold. Use one for each thread, and merge them.
class JsonSurvey {
 public:
  JsonSurvey();
  JsonSurvey(JsonSurvey&&) noexcept;
  JsonSurvey& operator=(JsonSurvey&&) noexcept;
  ~JsonSurvey();

  // `run_number` says where the run lies among those of all surveys; it must rise from call to
  // call. Bad records are passed over, and left for the converter to report. Returns whether there
  // was none.
  bool Add(const TextRun& run, uint64_t run_number);
  void Merge(JsonSurvey&& other);

  // Keys of the records themselves, not of the objects in them.
  std::vector<std::string> KeysThatSomeRecordsLack() const;

  // A schema under which every good record comes back as it was.
  absl::StatusOr<Schema> Finish() &&;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// An inferred schema that holds the records of all of `schemas`, which must be inferred too. To
// move a record into it, print the record as JSON and read that.
absl::StatusOr<Schema> CommonInferredSchema(std::span<const Schema> schemas);

}  // namespace pinstripe
