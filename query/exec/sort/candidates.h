#pragma once

#include <optional>

#include "query/exec/sort/sort_buffer.h"

namespace pinstripe::query {

// Lets into the buffer of one thread only the records that may be among the first `wanted`.
class Candidates {
 public:
  Candidates(SortBuffer& buffer, uint64_t wanted, Workspace& workspace)
      : buffer_(buffer), keys_(buffer.layout.keys), wanted_(wanted), workspace_(workspace) {}

  // Takes up to `room` records, if there are no keys. Returns how many it took.
  uint32_t Add(Batch& batch, uint64_t& position, uint64_t room);

  // The rest needs keys.
  // Whether a batch is not worth adding, by the summary of its first key.
  bool RulesOut(const Summary& summary) const;
  // Keeps only the first records of the buffer, which has at least as many as are wanted.
  void Compact();
  // Lets in only what may beat the records that `other` has kept, which include any of its own.
  void AdoptCutoff(const Candidates& other);

 private:
  // The last record that is wanted, of those seen so far.
  struct Cutoff {
    ValueStore first_key;
    uint64_t position;
  };

  Buffer<uint32_t> BestOf(Batch& batch, Rows rows) const;
  Rows BeforeCutoff(Batch& batch, Rows all, uint64_t position) const;

  SortBuffer& buffer_;
  const std::vector<SortedBy>& keys_;
  uint64_t wanted_;
  Workspace& workspace_;
  std::optional<Cutoff> cutoff_;
};

}  // namespace pinstripe::query
