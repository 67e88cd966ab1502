#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "text/json/scan/boundaries.h"
#include "text/json/scan/tokens.h"
#include "text/text_syntax.h"

namespace pinstripe::json {

// Goes through the records of runs, and words their faults. A subclass reads each one.
class RecordWalker : public TextConverter {
 public:
  RecordWalker(RecordForm form, bool keep_lone_surrogates)
      : tokens_(keep_lone_surrogates), form_(form) {}

  void Convert(const TextRun& run, RecordSink& sink) final;

 protected:
  // Takes one record's tokens, or throws a Fault. Writes its wire bytes to `out`, which has room
  // for them, and returns their end. It may see a bad record twice.
  virtual char* Read(char* out) = 0;
  // A part of what Read has written.
  PaddedView Written(const char* from, const char* to) const {
    return scratch_.view().Between(from, to);
  }

  // Throws a Fault if the record whose tokens have just been taken is only a piece of one. Read may
  // call it, to learn that before it has any effect.
  void CheckIsNoPiece();

  Tokens tokens_;

 private:
  enum class State : uint8_t { kTop, kArrayStart, kAfterComma, kAfterElement };

  bool FindRecord(const char* limit);
  void ReadWindow(const char* limit);
  void ReadAlone();
  bool IsPiece(const char* end) const;
  std::optional<Fault> SyntaxFault(const char* end);
  const char* ReadIntoScratch();
  void Accept(const char* end, const char* wire_end);
  void Refuse(const char* end, const Fault& fault);

  RecordForm form_;
  Buffer<char> scratch_;

  // Of the current run.
  RecordSink* sink_ = nullptr;
  const char* begin_ = nullptr;
  const char* indexed_ = nullptr;  // Where the text of the tokens starts.
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  State state_ = State::kTop;
  bool stopped_ = false;
};

}  // namespace pinstripe::json
