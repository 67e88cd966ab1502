#include "text/json/inferred/survey.h"
#include "text/json/inferred/inferred_schema.h"
#include "text/json/inferred/shape.h"
#include "text/json/scan/record_walker.h"
#include "text/json/scan/time_text.h"

namespace pinstripe {
namespace {

class FaultNoter final : public RecordSink {
 public:
  using RecordSink::RecordSink;
  void Accept(std::string_view /*source*/) override {}
  bool Refuse(std::string_view /*source*/, const char* /*at*/,
              const absl::Status& /*fault*/) override {
    return saw_fault = true;
  }

  bool saw_fault = false;
};

}  // namespace

using json::Shape;
using json::Tokens;
using json::Traits;

// Most records teach it nothing, and those it does not check in full.
class JsonSurvey::Impl final : public json::RecordWalker {
 public:
  Impl() : RecordWalker(json::RecordForm::kNoArray, /*keep_lone_surrogates=*/true) {
    record.is_record = true;
  }

  Shape record;
  Shape::Place place;

 private:
  char* Read(char* out) override {
    // Keys that are data at several levels would otherwise multiply without bound.
    constexpr size_t kKeysBetweenLimits = 100'000;
    if (new_keys_ >= kKeysBetweenLimits) {
      json::LimitColumns(record);
      new_keys_ = 0;
    }
    unchecked_record_ = tokens_.position();
    const char* token = tokens_.Take();
    if (*token != '{') Tokens::Expected(token, "an object");
    Object(record, 0);
    return out;
  }

  // A bad record must leave no trace in the schema.
  [[gnu::noinline]] void CheckRecord() {
    if (unchecked_record_ == nullptr) return;
    const Tokens::Position position = tokens_.position();
    tokens_.Rewind(std::exchange(unchecked_record_, nullptr));
    tokens_.Skip(tokens_.Take());
    CheckIsNoPiece();
    tokens_.Rewind(position);
  }

  void Note(Shape& shape, Traits traits) {
    if ((traits & ~shape.traits) == 0) [[likely]]
      return;
    CheckRecord();
    shape.traits |= traits;
  }

  [[gnu::always_inline]] void Value(Shape& shape, int depth) {
    const char* token = tokens_.Take();
    if (*token == '"') {
      // Among other strings, only a time is news.
      if (!shape.Has(json::kString) ||
          (token[5] == '-' && token[8] == '-' && !shape.Has(json::kTime)))
        NoteString(shape, token);
    } else if (*token <= '9') {
      Note(shape, json::TraitsOf(Tokens::NumberAt(token)));
    } else if (*token == '{' && depth < json::kMaxShapeDepth) {
      Object(shape, depth);
    } else if (*token == '[' && depth < json::kMaxShapeDepth) {
      Array(shape, depth);
    } else {
      tokens_.Skip(token);
      Note(shape, *token == 'n'                    ? json::kNull
                  : *token == 't' || *token == 'f' ? json::kBool
                                                   : json::kSpelled);
    }
  }

  [[gnu::noinline]] void NoteString(Shape& shape, const char* token) {
    json::IsoTime time;
    Note(shape, !json::ParseIsoTime(tokens_.String(token), time) ? json::kString
                : time.is_canonical()                            ? json::kTime
                                                                 : json::kTime | json::kOddTime);
  }

  [[gnu::noinline]] void Array(Shape& shape, int depth) {
    if (!tokens_.Enter(']')) return Note(shape, json::kArray | json::kSpelled);
    Note(shape, json::kArray);
    Shape& elements = shape.elements != nullptr ? *shape.elements : shape.Elements();
    do {
      Value(elements, depth + 1);
    } while (tokens_.Next(']'));
  }

  [[gnu::noinline]] void Object(Shape& shape, int depth) {
    ++shape.object_count;
    if (!tokens_.Enter('}')) return Note(shape, json::kObject | json::kEmptyObject);
    Note(shape, json::kObject);
    auto* previous = shape.keys.start();
    do {
      Shape* member = shape.map_values.get();
      std::string_view key;
      if (member != nullptr) {
        tokens_.TakeKey();
      } else if (auto* entry = shape.keys.Take(tokens_, *previous, key)) [[likely]] {
        member = entry->value.get();
        previous = entry;
      } else {
        member = &AddKey(shape, std::string(key));
      }
      ++member->count;
      Value(*member, depth + 1);
    } while (tokens_.Next('}'));
  }

  [[gnu::noinline]] Shape& AddKey(Shape& shape, const std::string& key) {
    CheckRecord();
    ++place.second;
    ++new_keys_;
    return shape.AddKey(key, place);
  }

  Tokens::Position unchecked_record_ = nullptr;
  size_t new_keys_ = 0;
};

JsonSurvey::JsonSurvey() : impl_(std::make_unique<Impl>()) {}
JsonSurvey::JsonSurvey(JsonSurvey&&) noexcept = default;
JsonSurvey& JsonSurvey::operator=(JsonSurvey&&) noexcept = default;
JsonSurvey::~JsonSurvey() = default;

bool JsonSurvey::Add(const TextRun& run, uint64_t run_number) {
  impl_->place = {run_number, 0};
  Buffer<char> no_wire;
  FaultNoter sink(no_wire);
  impl_->Convert(run, sink);
  return !sink.saw_fault;
}

void JsonSurvey::Merge(JsonSurvey&& other) { impl_->record.Merge(std::move(other.impl_->record)); }

std::vector<std::string> JsonSurvey::KeysThatSomeRecordsLack() const {
  std::vector<std::string> keys;
  for (const auto& entry : impl_->record.keys.entries()) {
    if (entry->value->count < impl_->record.object_count) keys.emplace_back(entry->key);
  }
  return keys;
}

absl::StatusOr<Schema> JsonSurvey::Finish() && {
  json::ChooseMaps(impl_->record);
  return json::SchemaFor(std::move(impl_->record));
}

}  // namespace pinstripe
