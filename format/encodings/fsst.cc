#include "format/encodings/fsst.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/scratch.h"
#include "format/encodings/stream.h"

namespace pinstripe {
namespace {

constexpr unsigned kEscape = 255;
constexpr uint16_t kEscapeMatch = 1 << 8 | kEscape;

}  // namespace

size_t FsstTable::SlotOf(uint64_t bytes) {
  return static_cast<uint32_t>(bytes) * 0x9e3779b1U >> (32 - kSlotBits);
}

inline FsstTable::Match FsstTable::Longest(uint64_t next_bytes) const {
  const size_t slot = SlotOf(next_bytes & 0xffffff);
  const size_t pair = SlotOf(next_bytes & 0xffff);
  // Masks rather than branches: which kind matches is close to random.
  const auto choose = [](bool first, unsigned a, unsigned b) {
    return b ^ ((a ^ b) & (0U - (first ? 1U : 0U)));
  };
  const unsigned short_match = choose(pair_bytes_[pair] == (next_bytes & 0xffff),
                                      pair_matches_[pair], byte_matches_[next_bytes & 0xff]);
  return choose((next_bytes & long_slots_[slot].mask) == long_slots_[slot].bytes,
                long_matches_[slot], short_match);
}

FsstTable::FsstTable(PaddedView sample) {
  // Symbols can double in length each round. The early rounds need less text.
  constexpr size_t kRounds = 7;
  Improve({}, false);
  for (size_t round = 1; round <= kRounds; ++round) {
    Improve(sample.substr(0, sample.size() * std::min(round, kRounds - 1) / (kRounds - 1)),
            round < kRounds);
  }
}

bool FsstTable::Add(Symbol symbol) {
  const auto match = static_cast<Match>(symbol.length << 8 | symbols_.size());
  if (symbol.length == 1) {
    if (byte_matches_[symbol.bytes] != kEscapeMatch) return false;
    byte_matches_[symbol.bytes] = match;
  } else if (symbol.length == 2) {
    const size_t slot = SlotOf(symbol.bytes);
    if (pair_matches_[slot] != kEscapeMatch) return false;
    pair_bytes_[slot] = static_cast<uint16_t>(symbol.bytes);
    pair_matches_[slot] = match;
  } else {
    const size_t slot = SlotOf(symbol.bytes & 0xffffff);
    if (long_slots_[slot].mask != 0) return false;
    long_slots_[slot] = {symbol.bytes, LowBits(8 * symbol.length)};
    long_matches_[slot] = match;
  }
  symbols_.push_back(symbol);
  return true;
}

// Parses the sample with the present symbols, then keeps those that covered most of it, counting
// each two neighbours as a candidate too.
void FsstTable::Improve(PaddedView sample, bool may_join) {
  struct Candidate {
    Symbol symbol;
    uint32_t gain;
  };
  constexpr unsigned kCountBits = 13;
  Scratch<uint16_t> index;
  index.Assign(size_t{1} << kCountBits, 0);
  Scratch<Candidate> candidates;
  const auto count = [&](const char* at, uint32_t length) {
    const uint64_t bytes = Load<uint64_t>(at) & LowBits(8 * length);
    for (size_t slot = (bytes + length) * 0x9e3779b97f4a7c15 >> (64 - kCountBits);;
         slot = (slot + 1) % index.size()) {
      if (index[slot] == 0) {
        if (2 * candidates.size() >= index.size()) return;
        candidates.push_back({{bytes, length}, 0});
        index[slot] = candidates.size();
      }
      Candidate& candidate = candidates[index[slot] - 1];
      if (candidate.symbol.bytes == bytes && candidate.symbol.length == length) {
        // A single byte is worth more than it covers: without it, an escape takes two.
        candidate.gain += length == 1 ? 4 : length;
        return;
      }
    }
  };
  uint32_t previous_length = 0;
  for (const char* at = sample.data(); sample.end() - at >= 8;) {
    const uint32_t length = Longest(Load<uint64_t>(at)) >> 8;
    count(at, length);
    if (may_join && previous_length > 0 && previous_length + length <= 8)
      count(at - previous_length, previous_length + length);
    previous_length = length;
    at += length;
  }

  symbols_.clear();
  long_slots_.fill({});
  // An empty slot holds two bytes that belong to another slot, so it matches nothing.
  pair_bytes_.fill(0);
  pair_matches_.fill(kEscapeMatch);
  pair_bytes_[0] = 1;
  byte_matches_.fill(kEscapeMatch);
  Candidate* end = std::remove_if(
      candidates.begin(), candidates.end(),
      [](const Candidate& candidate) { return candidate.gain < 3 * candidate.symbol.length; });
  std::stable_sort(candidates.begin(), end,
                   [](const Candidate& a, const Candidate& b) { return a.gain > b.gain; });
  for (const Candidate* next = candidates.begin(); next != end && symbols_.size() < kEscape; ++next)
    Add(next->symbol);
}

void FsstTable::Compress(PaddedView text, Buffer<char>& out) const {
  out.push_back(static_cast<char>(symbols_.size()));
  for (const Symbol& symbol : symbols_) out.push_back(static_cast<char>(symbol.length));
  for (const Symbol& symbol : symbols_) Store(symbol.bytes, out.Extend(symbol.length));

  const auto step = [this](const char*& from, char*& to) {
    const auto bytes = Load<uint64_t>(from);
    const Match match = Longest(bytes);
    Store(static_cast<uint16_t>((match & 0xff) | bytes << 8), to);
    to += match == kEscapeMatch ? 2 : 1;
    from += match >> 8;
  };
  // Each step waits for the one before, so four parts of the text advance side by side.
  constexpr size_t kParts = 4;
  const size_t part_size = text.size() / kParts;
  const size_t part_room = 2 * (part_size + kParts) + 2;
  Scratch<char> codes(kParts * part_room);
  const char* from[kParts];
  const char* end[kParts];
  char* to[kParts];
  for (size_t part = 0; part < kParts; ++part) {
    from[part] = text.data() + part * part_size;
    end[part] = part + 1 < kParts ? from[part] + part_size : text.end();
    to[part] = codes.data() + part * part_room;
  }
  while (true) {
    ptrdiff_t safe_steps = end[0] - from[0];
    for (size_t part = 1; part < kParts; ++part)
      safe_steps = std::min(safe_steps, end[part] - from[part]);
    if ((safe_steps /= 8) == 0) break;
    for (; safe_steps > 0; --safe_steps) {
#pragma GCC unroll 4
      for (size_t part = 0; part < kParts; ++part) step(from[part], to[part]);
    }
  }
  for (size_t part = 0; part < kParts; ++part) {
    while (end[part] - from[part] >= 8) step(from[part], to[part]);
    for (; from[part] < end[part]; ++from[part]) {
      const Match match = byte_matches_[static_cast<uint8_t>(*from[part])];
      *to[part]++ = static_cast<char>(match);
      if (match == kEscapeMatch) *to[part]++ = *from[part];
    }
    out.Append({codes.data() + part * part_room, to[part]});
  }
}

bool DecompressFsst(PaddedView stored, Buffer<char>& text) {
  Decoder decoder(stored);
  unsigned count = 0;
  PaddedPointer<const char> stored_lengths;
  if (!decoder.Byte(count) || !decoder.Bytes(count, stored_lengths)) return false;
  std::array<uint64_t, 256> symbols{};
  std::array<uint8_t, 256> lengths{};
  PaddedPointer<const char> next;
  for (unsigned code = 0; code < count; ++code) {
    lengths[code] = stored_lengths[code];
    if (lengths[code] == 0 || lengths[code] > 8 || !decoder.Bytes(lengths[code], next))
      return false;
    symbols[code] = Load<uint64_t>(next);
  }
  if (!decoder.Bytes(0, next)) return false;

  const char* from = next;
  char* to = text.data();
  const char* const to_end = text.end();
  const auto expand = [&](uint8_t code) {
    const size_t length = lengths[code];
    Store(symbols[code], to);
    to += length;
  };
  while (from < stored.end() && to <= to_end) {
    const auto codes = Load<uint64_t>(from);
    const uint64_t escapes = (~codes - 0x0101010101010101) & codes & 0x8080808080808080;
    if (escapes == 0 && stored.end() - from >= 8) {
      // Two codes at a time lie in byte registers, which saves shifts.
      uint64_t rest = codes;
#pragma GCC unroll 4
      for (int pair = 0; pair < 4; ++pair, rest = Opaque(rest >> 16)) {
        expand(rest);
        expand(rest >> 8);
      }
      from += 8;
    } else {
      const char* stop = std::min(from + std::countr_zero(escapes) / 8, stored.end());
      while (from < stop) expand(*from++);
      if (from < stored.end()) {
        *to++ = from[1];
        from += 2;
      }
    }
  }
  return from == stored.end() && to == to_end;
}

}  // namespace pinstripe
