#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "text/json/scan/tokens.h"

namespace pinstripe::json {

// The keys that one kind of object has. A program writes its keys in much the same order every
// time, so each remembers those that followed it, and the next is seldom looked up.
template <typename T>
class KeyLookup {
 public:
  class Entry {
   public:
    std::string key;
    T value{};

   private:
    friend KeyLookup;

    [[gnu::always_inline]] bool IsAt(const char* token) const {
      if ((((Load<uint64_t>(token) & mask_[0]) ^ head_[0]) |
           ((Load<uint64_t>(token + 8) & mask_[1]) ^ head_[1])) != 0)
        return false;
      // A text that ends sooner differs in its padding.
      for (size_t i = 0; i < tail_.size(); ++i) {
        if ((Load<uint64_t>(token + 16 + 8 * i) & tail_[i].mask) != tail_[i].bits) return false;
      }
      return true;
    }

    struct Word {
      uint64_t bits = 0;
      uint64_t mask = 0;
    };

    // The key in its quotes. As they start out, these match nothing.
    uint64_t head_[2] = {1, 1};
    uint64_t mask_[2] = {0, 0};
    Entry* followers_[3] = {this, this, this};
    std::vector<Word> tail_;
  };

  // Stands before an object's first key.
  Entry* start() { return start_.get(); }
  const std::vector<std::unique_ptr<Entry>>& entries() const { return entries_; }

  // Takes a key and its colon. If it is not in the table, the result is null and `key` is set.
  [[gnu::always_inline]] Entry* Take(Tokens& tokens, Entry& previous, std::string_view& key) {
    const char* token = tokens.Peek();
#pragma GCC unroll 3
    for (Entry* follower : previous.followers_) {
      if (follower->IsAt(token)) {
        tokens.Take();
        tokens.TakeColon();
        return follower;
      }
    }
    return LookUp(tokens, previous, key);
  }

  Entry* Find(std::string_view key) const {
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? found->second : nullptr;
  }

  // The key must be new.
  Entry& Add(std::string_view key, T value) {
    Entry& entry = *entries_.emplace_back(std::make_unique<Entry>());
    entry.key = key;
    entry.value = std::move(value);
    by_key_.emplace(entry.key, &entry);
    if (std::ranges::any_of(key, [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; }))
      return entry;
    const std::string quoted = absl::StrCat("\"", entry.key, "\"");
    std::vector<typename Entry::Word> words(std::max<size_t>(2, (quoted.size() + 7) / 8));
    for (size_t i = 0; i < quoted.size(); ++i) {
      words[i / 8].bits |= uint64_t{static_cast<uint8_t>(quoted[i])} << i % 8 * 8;
      words[i / 8].mask |= uint64_t{0xff} << i % 8 * 8;
    }
    for (const int i : {0, 1}) {
      entry.head_[i] = words[i].bits;
      entry.mask_[i] = words[i].mask;
    }
    entry.tail_.assign(words.begin() + 2, words.end());
    return entry;
  }

 private:
  [[gnu::noinline]] Entry* LookUp(Tokens& tokens, Entry& previous, std::string_view& key) {
    key = tokens.TakeKey();
    Entry* entry = Find(key);
    if (entry != nullptr) {
      std::shift_right(std::begin(previous.followers_), std::end(previous.followers_), 1);
      previous.followers_[0] = entry;
    }
    return entry;
  }

  std::unique_ptr<Entry> start_ = std::make_unique<Entry>();
  std::vector<std::unique_ptr<Entry>> entries_;
  absl::flat_hash_map<std::string_view, Entry*> by_key_;
};

}  // namespace pinstripe::json
