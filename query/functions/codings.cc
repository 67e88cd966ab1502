// Between bytes and the texts that spell them: hexadecimal, base64 and UTF-8.
#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>

#include "base/text/utf8.h"
#include "query/functions/text_results.h"
#include "query/values/text.h"
#include "text/value_text.h"

namespace pinstripe::query {
namespace {

// `texts` lie end to end, and the result's lie in `data` at `scale(offset)`.
template <typename Scale>
Vector Rescaled(const Vector& texts, PaddedPointer<const char> data, Arena& arena, Scale scale) {
  auto* offsets = arena.Allocate<uint32_t>(texts.size + size_t{1});
  std::transform(texts.texts.offsets, texts.texts.offsets + texts.size + 1, offsets, scale);
  return {.size = texts.size, .entries = texts.size, .texts = {offsets, data}};
}

Vector HexOfBytes(const Call& call) {
  const Vector texts = EndToEnd(call);
  const std::string_view bytes = AllEntries(texts);
  const PaddedPointer<char> digits = AllocateText(2 * bytes.size(), call.arena);
  Vectorized(
      [bytes](char* __restrict to) {
        const auto digit = [](uint8_t nibble) {
          return static_cast<char>(nibble + (nibble < 10 ? '0' : 'A' - 10));
        };
        for (size_t i = 0; i < bytes.size(); ++i) {
          to[2 * i] = digit(static_cast<uint8_t>(bytes[i]) >> 4);
          to[2 * i + 1] = digit(bytes[i] & 15);
        }
      },
      digits);
  return Rescaled(texts, digits, call.arena, [](uint32_t offset) { return 2 * offset; });
}

Function BindHex(Arguments& args) {
  if (args.type(0).kind != Kind::kInteger) {
    args.ExpectText(0);
    return {kString, HexOfBytes};
  }
  // A negative number is written in two's complement, at the width of its type.
  const bool is_huge = args.type(0).range == Range::kHuge;
  return RowWise(kString, [is_huge](const RowArguments& row, ValueStore& out) {
    const auto low = static_cast<uint64_t>(row.integer(0));
    const auto high = static_cast<uint64_t>(is_huge ? row.integer(0) >> 64 : 0);
    out.AppendText(high == 0 ? absl::StrFormat("%X", low) : absl::StrFormat("%X%016X", high, low));
  });
}

// Takes an even number of digits. Returns whether that is what they all are.
bool DecodeHex(std::string_view digits, char* bytes) {
  return Vectorized(
      [digits](char* __restrict to) {
        uint8_t faults = 0;
        const auto nibble = [&faults](uint8_t digit) {
          const auto number = static_cast<uint8_t>(digit - '0');
          const auto letter = static_cast<uint8_t>((digit | 0x20) - 'a');
          faults |= static_cast<uint8_t>(number > 9) & static_cast<uint8_t>(letter > 5);
          return static_cast<uint8_t>(number > 9 ? letter + 10 : number);
        };
        for (size_t i = 0; i < digits.size() / 2; ++i)
          to[i] = static_cast<char>(nibble(digits[2 * i]) << 4 | nibble(digits[2 * i + 1]));
        return faults == 0;
      },
      bytes);
}

Vector BytesOfHex(const Call& call) {
  const Vector given = EndToEnd(call);
  Vector texts = given;
  uint32_t offset_bits = 0;
  for (size_t i = 0; i <= texts.size; ++i) offset_bits |= texts.texts.offsets[i];
  if (offset_bits % 2 != 0) {
    // An odd number of digits has a zero before it.
    texts = WriteTexts(call, TotalBytes(given) + call.size, [given](size_t i, char* to) {
      *to = '0';
      return Copy(given.text(i), to + given.text(i).size() % 2);
    });
  }
  const PaddedPointer<char> bytes = AllocateText(TotalBytes(texts) / 2, call.arena);
  if (!DecodeHex(AllEntries(texts), bytes)) {
    for (size_t i = 0; i < texts.size; ++i) {
      if (!DecodeHex(texts.text(i), bytes)) Fail(Excerpt(given.text(i)), " is not hexadecimal");
    }
  }
  return Rescaled(texts, bytes, call.arena, [](uint32_t offset) { return offset / 2; });
}

Function BindUnhex(Arguments& args) {
  args.ExpectText(0);
  return Fallible({kBytes, BytesOfHex});
}

Function BindBase64(Arguments& args) {
  args.ExpectText(0);
  return {kString, [](const Call& call) {
            const Vector& texts = call.args[0];
            return WriteTexts(
                call, (TotalBytes(texts) / 3 + call.size) * 4,
                [texts](size_t i, char* to) { return WriteBase64(texts.text(i), to); });
          }};
}

Function BindFromBase64(Arguments& args) {
  args.ExpectText(0);
  return Fallible(RowWise(kBytes, [](const RowArguments& row, ValueStore& out) {
    std::string bytes;
    if (!absl::Base64Unescape(Absl(row.text(0)), &bytes) &&
        !absl::WebSafeBase64Unescape(Absl(row.text(0)), &bytes)) {
      Fail(Excerpt(row.text(0)), " is not base64");
    }
    out.AppendText(bytes);
  }));
}

// Between a string and its UTF-8 bytes.
Function BindRecode(Arguments& args) {
  args.ExpectText(0);
  if (args.function_name() == "encode")
    return {kBytes, [](const Call& call) { return call.args[0]; }};
  return Fallible({kString, [](const Call& call) {
                     for (uint32_t i = 0; i < call.size; ++i) {
                       if (!IsUtf8Padded(call.args[0].text(i)))
                         Fail(Excerpt(call.args[0].text(i)), " is not UTF-8");
                     }
                     return call.args[0];
                   }});
}

}  // namespace

FunctionFamily CodingFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"hex,to_hex", 1, 1, BindHex},          {"unhex,from_hex", 1, 1, BindUnhex},
      {"base64,to_base64", 1, 1, BindBase64}, {"from_base64", 1, 1, BindFromBase64},
      {"encode,decode", 1, 1, BindRecode},
  };
  return kFamily;
}

}  // namespace pinstripe::query
