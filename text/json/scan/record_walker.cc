#include "text/json/scan/record_walker.h"

namespace pinstripe::json {
namespace {

std::string_view Trimmed(const char* begin, const char* end) {
  while (end > begin && IsSpace(end[-1])) --end;
  return {begin, end};
}

}  // namespace

void RecordWalker::Convert(const TextRun& run, RecordSink& sink) {
  sink_ = &sink;
  begin_ = at_ = run.text.data();
  end_ = begin_ + run.text.size();
  state_ = run.context == kInArray ? State::kAfterComma : State::kTop;
  stopped_ = false;
  while (FindRecord(end_)) {
    const char* const window = at_;
    const char* const limit = EndOfWindow(window, end_, state_ == State::kTop ? kAtTop : kInArray);
    ReadWindow(limit);
    if (at_ != window) continue;
    // Its first record is bad or does not fit, or the window cannot be indexed.
    while (FindRecord(limit)) ReadAlone();
  }
  if (!stopped_ && (state_ == State::kAfterElement || (run.is_last && state_ != State::kTop)))
    Refuse(end_, {end_, "not JSON: the array of records is not closed; is the file cut short?"});
}

// Goes past what lies between records. Returns whether one starts before `limit`.
bool RecordWalker::FindRecord(const char* limit) {
  for (; !stopped_ && at_ < limit && (at_ = SkipSpace(at_, limit)) != limit; ++at_) {
    if (state_ == State::kTop) {
      // Files that were joined with `cat` have a byte order mark each.
      if (std::string_view(at_, limit).starts_with("\xef\xbb\xbf")) {
        at_ += 2;
        continue;
      }
      if (!OpensArray(at_, end_, form_)) return true;
      state_ = State::kArrayStart;
    } else if (*at_ == ']') {
      if (state_ == State::kAfterComma) Refuse(at_, {at_, "not JSON: a comma ends the array"});
      state_ = State::kTop;
    } else if (state_ != State::kAfterElement) {
      return true;
    } else {
      state_ = State::kAfterComma;
      if (*at_ == ',') continue;
      Refuse(at_, {at_, "not JSON: expected ',' or ']' between the records of an array"});
      return !stopped_;
    }
  }
  return false;
}

// Stops before the first record that is bad, or goes on past `limit`.
void RecordWalker::ReadWindow(const char* limit) {
  const char* const window = at_;
  if (tokens_.Index({window, limit}) != nullptr) return;
  indexed_ = window;
  const auto next_token = [&] { return window + tokens_.OffsetOf(tokens_.Peek()); };
  try {
    while (FindRecord(limit)) {
      while (next_token() < at_) tokens_.Take();
      if (next_token() != at_) return;
      const char* wire_end = ReadIntoScratch();
      const char* const next = next_token();
      if ((next == end_ || *next != '{') && IsPiece(next)) return;
      Accept(next, wire_end);
    }
  } catch (const Fault&) {
    return;
  }
}

void RecordWalker::ReadAlone() {
  const char* end = EndOfValue(at_, end_);
  // Lines that all open more than they close must not each be parsed down to the depth limit.
  if (state_ == State::kTop && (end[-1] == '{' || end[-1] == '['))
    end = EndOfBadLines(begin_, at_, end_);
  if (std::optional<Fault> fault = SyntaxFault(end)) {
    const bool object_follows =
        end != end_ && *end == '{' && StandsAlone(begin_, end, EndOfValue(end, end_), end_);
    if (state_ == State::kTop && !object_follows) {
      end = EndOfBadLines(begin_, at_, end_);
      fault = SyntaxFault(end).value_or(*fault);
    }
    return Refuse(end, {fault->at, "not JSON: " + fault->message});
  }
  if (IsPiece(end)) {
    return Refuse(std::max(end, EndOfBadLines(begin_, at_, end_)),
                  {end,
                   "not JSON: what follows the object shows it to be part of something else; is "
                   "the line torn?"});
  }
  const Tokens::Position start = tokens_.position();
  try {
    Accept(end, ReadIntoScratch());
  } catch (const Fault& fault) {
    const std::string path = tokens_.PathTo(start, fault.at);
    // A line such as `2024-05-01 started` is one bad record, whatever its first word is.
    const char* const at = at_ + tokens_.OffsetOf(fault.at);
    if (state_ == State::kTop && *at_ != '{' && *at_ != '[') end = EndOfBadLines(begin_, at_, end_);
    Refuse(end,
           {at, path.empty() ? fault.message : absl::StrCat("field ", path, ": ", fault.message)});
  }
}

// Of the value from `at_` to `end`.
bool RecordWalker::IsPiece(const char* end) const {
  return state_ == State::kTop && *at_ == '{' && !StandsAlone(begin_, at_, end, end_);
}

void RecordWalker::CheckIsNoPiece() {
  if (IsPiece(indexed_ + tokens_.OffsetOf(tokens_.Peek())))
    throw Fault{tokens_.Peek(), "the object is part of something else"};
}

// Indexes the text up to `end`. A fault points into the run.
std::optional<Fault> RecordWalker::SyntaxFault(const char* end) {
  if (const char* cause = tokens_.Index(Trimmed(at_, end))) return Fault{at_, cause};
  indexed_ = at_;
  const Tokens::Position start = tokens_.position();
  try {
    tokens_.Skip(tokens_.Take());
    if (*tokens_.Peek() != Tokens::kEnd) Tokens::Expected(tokens_.Peek(), "the end of the record");
  } catch (const Fault& fault) {
    return Fault{at_ + tokens_.OffsetOf(fault.at), fault.message};
  }
  tokens_.Rewind(start);
  return std::nullopt;
}

const char* RecordWalker::ReadIntoScratch() {
  return Read(scratch_.Reset(tokens_.max_wire_bytes()));
}

void RecordWalker::Accept(const char* end, const char* wire_end) {
  sink_->wire.Append({scratch_.data(), wire_end});
  sink_->Accept(Trimmed(at_, end));
  // The next window arrives while this one is read.
  for (const char* line = at_; line < end && end_ - line > kWindowBytes; line += 64)
    __builtin_prefetch(line + kWindowBytes, 0, 2);
  at_ = end;
  if (state_ != State::kTop) state_ = State::kAfterElement;
}

void RecordWalker::Refuse(const char* end, const Fault& fault) {
  const std::string_view source = Trimmed(at_, end);
  stopped_ = !sink_->Refuse(source, std::min(fault.at, at_ + source.size()),
                            absl::InvalidArgumentError(fault.message));
  if (state_ != State::kTop && end != at_) state_ = State::kAfterElement;
  at_ = end;
}

}  // namespace pinstripe::json
