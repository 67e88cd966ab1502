#include "query/exec/stream/concatenation.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/expr/inferred_fields.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Types that have one name may still differ, above all if they were inferred.
class TypeComparer {
 public:
  // A result takes its width, and any note on its Arrow type, from its column.
  bool AreAlike(const FieldDescriptor& a, const FieldDescriptor& b) {
    return a.type() == b.type() && inferred::IsMixed(a) == inferred::IsMixed(b) &&
           a.options().SerializeAsString() == b.options().SerializeAsString() &&
           (a.message_type() == nullptr || AreAlike(*a.message_type(), *b.message_type()));
  }

  bool AreAlike(const Descriptor& a, const Descriptor& b) {
    if (&a == &b || !seen_.emplace(&a, &b).second) return true;
    if (a.field_count() != b.field_count()) return false;
    for (int i = 0; i < a.field_count(); ++i) {
      const FieldDescriptor& field = *a.field(i);
      const FieldDescriptor* other = b.FindFieldByNumber(field.number());
      if (other == nullptr || other->json_name() != field.json_name() ||
          other->is_repeated() != field.is_repeated() || !AreAlike(field, *other))
        return false;
    }
    return true;
  }

 private:
  absl::flat_hash_set<std::pair<const Descriptor*, const Descriptor*>> seen_;
};

// Has the occurrences of a batch of one input, under the fields of the result.
class RenamedBatch final : public Batch {
 public:
  using Batch::Batch;

  void Reset(Batch& batch, const ConcatenatedInput& input) {
    Forget();
    batch_ = &batch;
    input_ = &input;
  }

 private:
  uint32_t DoCount(const Field& scope) override {
    return batch_->Count(*input_->fields.at(&scope));
  }
  const uint32_t* DoOffsets(const Field& scope) override {
    return batch_->Offsets(*input_->fields.at(&scope));
  }

  Vector DoRead(const Field& field, Rows rows) override {
    if (!field.packed.empty() && !input_->fields.contains(&field))
      return AllNull(rows.size, arena());
    if (const auto value = input_->values.find(&field); value != input_->values.end())
      return batch_->evaluator().Evaluate(*value->second, rows);
    if (const auto source = input_->fields.find(&field); source != input_->fields.end())
      return batch_->Read(*source->second, rows);
    // A spelling that this input lacks, or the presence of a message that is always there.
    Vector values = AllNull(rows.size, arena());
    if (field.spelling_of == nullptr) values.valid = nullptr;
    return values;
  }

  Summary DoSummarize(const Field& field) override {
    if (const auto value = input_->values.find(&field); value != input_->values.end())
      return batch_->evaluator().Summarize(*value->second);
    const auto source = input_->fields.find(&field);
    return source != input_->fields.end() ? batch_->Summarize(*source->second) : Summary();
  }

  Batch* batch_ = nullptr;
  const ConcatenatedInput* input_ = nullptr;
};

class Concatenation final : public Operator {
 public:
  Concatenation(std::vector<ConcatenatedInput> sources, Relation& result, Place place)
      : Operator(result, nullptr), sources_(std::move(sources)), place_(place) {
    for (ConcatenatedInput& source : sources_) AddInput(std::move(source.source));
  }

  size_t Start(const Settings& settings) override {
    LinkFields();
    first_parts_ = {0};
    for (const auto& input : inputs())
      first_parts_.push_back(first_parts_.back() + input->Start(settings));
    return first_parts_.back();
  }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<ConcatenationCursor>(*this, workspace);
  }

  std::string Describe() const override { return "Union all"; }
  std::vector<std::string> Details(bool /*analyzed*/) override {
    LinkFields();  // For the inputs, which are described next.
    return {};
  }
  bool Streams() const override { return false; }
  double EstimateRows() override {
    double rows = 0;
    for (const auto& input : inputs()) rows += input->EstimateRows();
    return rows;
  }

  std::vector<Field*> SourcesOf(const Field& field) {
    const auto is_linked = [&](const ConcatenatedInput& input) {
      return input.fields.contains(&field);
    };
    if (!std::ranges::all_of(sources_, is_linked)) LinkFields();
    std::vector<Field*> sources;
    for (const ConcatenatedInput& input : sources_)
      sources.push_back(is_linked(input) ? input.fields.at(&field) : nullptr);
    return sources;
  }

  void TakeFromOneInput(const Field& packed, Field& source) {
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (&input(i)->relation() == source.relation) sources_[i].fields[&packed] = &source;
    }
  }

 private:
  class ConcatenationCursor final : public Cursor {
   public:
    ConcatenationCursor(Concatenation& owner, Workspace& workspace)
        : owner_(owner), batch_(workspace) {}

    void Seek(size_t part) override {
      const std::vector<size_t>& firsts = owner_.first_parts_;
      const size_t input =
          std::upper_bound(firsts.begin(), firsts.end(), part) - firsts.begin() - 1;
      if (cursor_ == nullptr || input != input_)
        cursor_ = owner_.input(input)->NewCursor(batch_.workspace());
      input_ = input;
      cursor_->Seek(part - firsts[input]);
    }

    Batch* Next() override {
      Batch* batch = cursor_->Next();
      if (batch == nullptr) return nullptr;
      batch_.Reset(*batch, owner_.sources_[input_]);
      if (batch_.workspace().settings.analyze)
        owner_.profile().rows += batch_.Count(owner_.relation().root());
      return &batch_;
    }

   private:
    Concatenation& owner_;
    size_t input_ = 0;
    std::unique_ptr<Cursor> cursor_;
    RenamedBatch batch_;
  };

  // Fields are made as they are named, so only once the whole query is bound are all known.
  void LinkFields() {
    for (ConcatenatedInput& input : sources_) {
      for (const Field& field : relation().fields()) {
        if (field.lookup != nullptr || input.values.contains(&field)) continue;
        if (!input.fields.contains(&field)) Link(field, input);
        const auto source = input.fields.find(&field);
        if (!field.read || source == input.fields.end()) continue;
        RequireSameMeaning(field, *source->second);
        MarkRead(*source->second);
      }
    }
  }

  // What is read from `source` is taken for a value of `field`.
  void RequireSameMeaning(const Field& field, const Field& source) const {
    const Descriptor* type = field.type.message_type;
    const bool differs = type != nullptr && source.type.message_type != nullptr &&
                         !TypeComparer().AreAlike(*type, *source.type.message_type);
    if (!differs && StoresMixedValues(field) == StoresMixedValues(source)) return;
    FailAt(place_, field.path(),
           " has different types in the queries; select single values from it, or name all the "
           "files in one table");
  }

  void Link(const Field& field, ConcatenatedInput& input) const {
    if (field.spelling_of != nullptr) {
      const auto spelled = input.fields.find(field.spelling_of);
      Field* spelling = spelled != input.fields.end() ? Spelling(*spelled->second) : nullptr;
      if (spelling != nullptr) input.fields[&field] = spelling;
      return;
    }
    const auto parent = input.fields.find(field.parent);
    // A message that is only on the way to a column may have no like in this input.
    if (parent == input.fields.end() || !field.parent->open) return;
    if (field.parent->presence == &field) {
      if (Field* presence = Presence(*parent->second)) input.fields[&field] = presence;
      return;
    }
    Field* source = FindChild(*parent->second, field.name);
    if (source == nullptr || source->repeated != field.repeated ||
        source->type.kind != field.type.kind || source->type.range != field.type.range) {
      FailAt(place_, field.path(),
             " is missing from one of the queries, or has another type there");
    }
    if (IsVariant(field) || IsVariant(*source)) RequireSameMeaning(field, *source);
    input.fields[&field] = source;
  }

  std::vector<ConcatenatedInput> sources_;
  Place place_;
  std::vector<size_t> first_parts_;
};

}  // namespace

bool AreStoredAlike(const Field& a, const Field& b) {
  return a.column != nullptr && b.column != nullptr && a.type.kind == b.type.kind &&
         a.column->field() != nullptr && b.column->field() != nullptr &&
         TypeComparer().AreAlike(*a.column->field(), *b.column->field());
}

std::unique_ptr<Operator> MakeConcatenation(std::vector<ConcatenatedInput> inputs, Relation& result,
                                            Place place) {
  return std::make_unique<Concatenation>(std::move(inputs), result, place);
}

bool IsConcatenation(const Operator& source) {
  return dynamic_cast<const Concatenation*>(&source) != nullptr;
}

std::vector<Field*> SourcesInInputs(Operator& concatenation, const Field& field) {
  return dynamic_cast<Concatenation&>(concatenation).SourcesOf(field);
}

void TakeFromOneInput(Operator& concatenation, const Field& packed, Field& source) {
  dynamic_cast<Concatenation&>(concatenation).TakeFromOneInput(packed, source);
}

}  // namespace pinstripe::query
