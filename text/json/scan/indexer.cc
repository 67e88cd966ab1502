// The part of Tokens that calls simdjson, whose header is slow to compile.
//
// Only this file uses simdjson::internal, since no public interface gives the positions of the
// tokens with a kernel chosen at run time. On Windows event logs the first stage alone runs at
// 10.6 GB/s, and the public DOM parser at 2.3 GB/s (simdjson 3.0, one core).

#include <simdjson.h>

#include <new>

#include "text/json/scan/tokens.h"

namespace pinstripe::json {

struct Tokens::Indexer {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> stages;
};

Tokens::Tokens(bool keep_lone_surrogates)
    : keep_lone_surrogates_(keep_lone_surrogates), indexer_(std::make_unique<Indexer>()) {}
Tokens::~Tokens() = default;

const char* Tokens::Index(std::string_view text) {
  static_assert(kPaddingBytes >= simdjson::SIMDJSON_PADDING);
  if (text.size() >= simdjson::SIMDJSON_MAXSIZE_BYTES / 2) return "it is over the limit of 2 GiB";
  auto& stages = indexer_->stages;
  if (stages == nullptr || stages->capacity() < text.size()) {
    stages.reset();
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(
            text.size() + text.size() / 2, 1, stages) != simdjson::SUCCESS)
      throw std::bad_alloc();
  }
  // The run is shared with its next window, so only a copy can be given an end.
  copy_.clear();
  copy_.Append(text);
  std::memset(copy_.end(), kEnd, kPaddingBytes);
  text_ = copy_.data();
  const simdjson::error_code error = stages->stage1(reinterpret_cast<const uint8_t*>(text_),
                                                    text.size(), simdjson::stage1_mode::regular);
  switch (error) {
    case simdjson::SUCCESS:
      break;
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8; convert it with iconv";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a control character that is not escaped";
    default:
      return simdjson::error_message(error);
  }
  count_ = stages->n_structural_indexes;
  stages->structural_indexes[count_] = stages->structural_indexes[count_ + 1] = text.size();
  Rewind(stages->structural_indexes.get());
  return nullptr;
}

}  // namespace pinstripe::json
