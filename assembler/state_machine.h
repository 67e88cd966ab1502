#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "assembler/stripe.h"
#include "base/buffer.h"
#include "base/bytes.h"

namespace pinstripe {

// Appends each occurrence of the message stripe `top` to `out`: a varint length, then wire bytes
// in field-number order. Every occurrence in the stripes is written, even one that holds a default.
void Assemble(const Stripe& top, Buffer<char>& out);

// The same for just the occurrences at `positions`, which must ascend strictly.
void Assemble(const Stripe& top, std::span<const uint32_t> positions, Buffer<char>& out);

// Takes the first record off the front of what Assemble wrote.
inline PaddedView TakeRecord(PaddedView& records) {
  uint64_t size = 0;
  const char* begin = ReadVarint(records.data(), size);
  const PaddedView record = records.Part(begin, size);
  records.remove_prefix(record.end() - records.data());
  return record;
}

}  // namespace pinstripe
