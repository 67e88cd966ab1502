#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "query/values/type.h"

namespace pinstripe::query {

// A format of STRFTIME or STRPTIME. The usual codes are worked here, and the others by Abseil,
// which takes ten times as long.
class TimeFormat {
 public:
  explicit TimeFormat(std::string_view format);

  const std::string& text() const { return text_; }
  void Append(Int128 timestamp, Buffer<char>& out) const;
  std::optional<Int128> Parse(std::string_view text) const;

 private:
  struct Step {
    char code = 0;  // The letter after %. 0 is plain text, and '%' a code with modifiers.
    std::string text;
  };

  void MakeStencil();
  void Add(std::string_view format);
  std::optional<Int128> ParseUsual(std::string_view text) const;

  std::string text_;
  std::vector<Step> steps_;
  std::string for_parsing_;  // In Abseil's spelling.
  // A format of numbers from years to seconds is this text, with pairs of digits put in its gaps.
  struct Gap {
    size_t offset;
    size_t pair;
  };
  std::string stencil_;
  std::vector<Gap> gaps_;
};

}  // namespace pinstripe::query
