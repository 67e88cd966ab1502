#pragma once

#include <string>
#include <vector>

#include "format/pages/sought_values.h"
#include "query/values/summary.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// A set of keys, such as a join's build side or an IN list has, that tells which batches cannot
// hold any of them: by their range, by each key while they are few, and by the dictionaries and
// Bloom filters behind the batch. Any number of threads may share it.
class KeyFilter {
 public:
  // `keys` may repeat. NULL matches nothing.
  KeyFilter(const Vector& keys, Storage storage);
  KeyFilter(std::vector<Int128> ordinals, Storage storage);
  explicit KeyFilter(std::vector<std::string> texts);

  bool MayMatch(const Summary& values) const;

  // Tells this filter from every other, even one at the same address.
  uint64_t id() const { return id_; }
  const SoughtValues& sought() const { return sought_; }
  // Whether 0 or "", which files leave out, is a key.
  bool has_default() const;

 private:
  void Finish();

  uint64_t id_ = NewDictionaryId();
  Storage storage_;
  // If not, only the least and the greatest key are kept.
  bool has_every_key_ = true;
  std::vector<Int128> ordinals_;
  SoughtValues sought_;
};

// What a file knows of a column's values in one page, beyond their bounds.
class ValueIndex {
 public:
  virtual ~ValueIndex() = default;
  virtual bool MayHold(const KeyFilter& keys) = 0;
};

}  // namespace pinstripe::query
