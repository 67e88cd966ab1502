#pragma once

#include <deque>

#include "query/exec/spill/spill_file.h"
#include "query/exec/window/window.h"

namespace pinstripe::query {

// The results for each piece of the sorted records: a vector for each call, as bytes.
class WindowResults {
 public:
  // Those of some records, which lie in one piece.
  struct Fragment {
    uint32_t records;
    Buffer<char> bytes;
    SpillExtent extent;
  };

  // With a `file`, the bytes go there.
  WindowResults(const WindowPlan& plan, std::unique_ptr<SpillFile> file)
      : plan_(plan), file_(std::move(file)) {}

  size_t held_bytes() const;
  // Each piece is announced before room is made for its results.
  void Announce(uint32_t records) { pieces_.push_back({records}); }
  // Makes room for the results of the next records.
  std::vector<Fragment*> Reserve(uint32_t records);

  // Any number of threads may call these at once.
  // Puts the `results` from row `first` on in that room.
  void Fill(std::span<Fragment* const> room, std::span<const Vector> results, uint32_t first) const;
  std::vector<Vector> Read(size_t index, Buffer<char>& bytes, Arena& arena) const;

 private:
  struct Piece {
    uint32_t unreserved;
    std::vector<const Fragment*> fragments;
  };

  const WindowPlan& plan_;
  std::unique_ptr<SpillFile> file_;
  std::vector<Piece> pieces_;
  size_t open_piece_ = 0;
  std::deque<Fragment> fragments_;
};

}  // namespace pinstripe::query
