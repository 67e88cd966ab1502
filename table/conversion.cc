#include "table/conversion.h"

#include "assembler/state_machine.h"
#include "assembler/stripe_reader.h"
#include "base/status.h"
#include "schema/inferred.h"
#include "table/inferred_converter.h"
#include "table/memory_row_group.h"
#include "table/united_schema.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

// Whether what is stored for one column means the same in the other.
bool ReadsAlike(const Column& stored, const Column& wanted, bool by_key) {
  const FieldDescriptor& from = *stored.field();
  const FieldDescriptor& to = *wanted.field();
  if (stored.omits_zeros() != wanted.omits_zeros() || from.is_map() != to.is_map() ||
      wanted.kept_as_bytes()) {
    return false;
  }
  if (!by_key) {
    const bool fits_signed =
        from.type() == FieldDescriptor::TYPE_UINT32 || from.type() == FieldDescriptor::TYPE_BOOL;
    return stored.kind() == wanted.kind() || (fits_signed && wanted.kind() == ValueKind::kSigned);
  }
  if (from.type() != to.type() || stored.kind() != wanted.kind() ||
      stored.repeated() != wanted.repeated()) {
    return false;
  }
  return from.message_type() == nullptr ||
         (inferred::IsInferred(*from.message_type()) == inferred::IsInferred(*to.message_type()) &&
          inferred::IsVariant(*from.message_type()) == inferred::IsVariant(*to.message_type()));
}

class SourceFinder {
 public:
  SourceFinder(const RowGroupReader& row_group, const ColumnMatch& match,
               const RecordAdapter* adapter, const Projection& needed, bool checks_names)
      : row_group_(row_group),
        match_(match),
        adapter_(adapter),
        needed_(needed),
        checks_names_(checks_names) {}

  // Takes a message that is needed, and that reads alike.
  absl::Status Visit(const Column& stored, const Column& wanted) {
    if (adapter_ != nullptr) PIN_RETURN_IF_ERROR(VisitChanges(stored, wanted));
    PIN_ASSIGN_OR_RETURN(const std::vector<const Column*> children, row_group_.Children(stored));
    for (const Column* child : children) {
      if (child->is_unknown_fields()) {
        PIN_RETURN_IF_ERROR(VisitUnknownFields(*child, wanted));
        continue;
      }
      const Column* counterpart = match_.InTable(*child);
      if (counterpart != nullptr && !match_.by_key() && checks_names_)
        PIN_RETURN_IF_ERROR(CheckName(*child, *counterpart));
      if (counterpart != nullptr && !needed_.Includes(*counterpart)) continue;
      const bool alike =
          counterpart != nullptr && ReadsAlike(*child, *counterpart, match_.by_key());
      converts |= !alike;
      const bool has_children = alike && child->kind() == ValueKind::kNone;
      if (has_children) PIN_RETURN_IF_ERROR(Visit(*child, *counterpart));
      if (!match_.by_key()) {
        has_children ? sources.AddPath(*child) : sources.Add(*child);
        // Without their keys, the entries of a map would replace each other.
        if (child->field()->is_map() && has_children) sources.Add(*child->Child(1));
      } else if (stored.parent() == nullptr) {
        // Only a whole value can be printed as JSON.
        sources.Add(*child);
        if (const FieldDescriptor* spelling = inferred::SpellingOf(*child->field()))
          sources.Add(*stored.Child(spelling->number()));
      }
    }
    return absl::OkStatus();
  }

  Projection sources;
  bool converts = false;

 private:
  // These matter even to a column that stores nothing, since its values may all be left out.
  absl::Status VisitChanges(const Column& stored, const Column& wanted) {
    const RecordAdapter::Plan* plan =
        adapter_->PlanFor(*stored.message_type(), *wanted.message_type());
    if (plan == nullptr) return absl::OkStatus();
    for (const auto& [number, change] : plan->changes) {
      // VisitUnknownFields sees to a field that the file's schema lacks.
      if (change.from == change.to || !needed_.Includes(*wanted.Child(number))) continue;
      if (change.misreads_unset) {
        return At(absl::StrCat(row_group_.file().name(),
                               " does not fit the schema of the table's other files"),
                  UnsetFieldError(change));
      }
      converts |= change.writes_default || change.checks_numbers;
    }
    return absl::OkStatus();
  }

  // Fails if what is read would give the file's values under the name of another of its fields, or
  // would miss them under their own name, which the table has given to another field.
  absl::Status CheckName(const Column& stored, const Column& counterpart) {
    const std::string name(stored.field()->name());
    const std::string new_name(counterpart.field()->name());
    if (name == new_name) return absl::OkStatus();
    const std::string& file = row_group_.file().name();
    const bool is_read = needed_.Includes(counterpart);
    const FieldDescriptor* other = stored.parent()->message_type()->FindFieldByName(new_name);
    if (is_read && other != nullptr) return NameHasMoved(*other, file, counterpart.number());
    const absl::StatusOr<const Column*> namesake = counterpart.parent()->ChildNamed(stored.name());
    if (!namesake.ok() || *namesake == &counterpart || !needed_.Includes(**namesake))
      return absl::OkStatus();
    if (new_name != absl::StrCat(name, "_", stored.number()))
      return NameHasMoved(*stored.field(), file, (*namesake)->number());
    if (is_read) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        stored.path(), " is field number ", stored.number(), " in ", file, " but number ",
        (*namesake)->number(), " in a later file; the table calls the first ", counterpart.path(),
        ", so read that too, or leave the file out"));
  }

  absl::Status VisitUnknownFields(const Column& stored, const Column& wanted_message) {
    const bool needed_as_such = needed_.Includes(*wanted_message.Child(kUnknownFieldsNumber));
    if (needed_as_such) sources.Add(stored);
    PIN_ASSIGN_OR_RETURN(const ColumnReader reader, ColumnReader::Open(row_group_, stored));
    for (const uint32_t number : reader.unknown_field_numbers()) {
      const Column* known = wanted_message.Child(number);
      if (known == nullptr || (!needed_as_such && !needed_.Includes(*known))) continue;
      converts = true;
      sources.Add(stored);
    }
    return absl::OkStatus();
  }

  const RowGroupReader& row_group_;
  const ColumnMatch& match_;
  const RecordAdapter* adapter_;
  const Projection& needed_;
  bool checks_names_;
};

}  // namespace

absl::StatusOr<std::optional<Projection>> SourcesOfConversion(const RowGroupReader& row_group,
                                                              const ColumnMatch& match,
                                                              const RecordAdapter* adapter,
                                                              const Projection& needed,
                                                              bool checks_names) {
  SourceFinder finder(row_group, match, adapter, needed, checks_names);
  PIN_RETURN_IF_ERROR(finder.Visit(match.file().columns(), match.table().columns()));
  return finder.converts ? std::optional(std::move(finder.sources)) : std::nullopt;
}

absl::StatusOr<OpenRowGroup> Convert(const RowGroupReader& row_group, const Projection& sources,
                                     const ColumnMatch& match, const RecordAdapter* adapter,
                                     const Projection& needed, uint64_t first_record) {
  const std::string& name = row_group.file().name();
  PIN_ASSIGN_OR_RETURN(const auto announced, sources.WillRead(row_group, ChunkPart::kAll));
  StripeReader stripes;
  PIN_RETURN_IF_ERROR(stripes.Open(row_group, sources, match.file().columns()));
  ParseTables tables;
  MemoryRowGroup converted(match.table().columns(), tables, needed);
  std::optional<InferredConverter> renumberer;
  if (match.by_key()) renumberer.emplace(match.file(), match.table());

  Buffer<char> records;
  Buffer<char> adapted;
  for (size_t page = 0; page < row_group.pages().size(); ++page) {
    PIN_ASSIGN_OR_RETURN(const Stripe stripe, stripes.Read(page));
    records.clear();
    Assemble(stripe, records);
    for (PaddedView rest = records.view(); !rest.empty(); ++first_record) {
      PaddedView record = TakeRecord(rest);
      absl::Status status =
          renumberer ? renumberer->Convert(record) : adapter->Adapt(record, adapted);
      if (status.ok()) status = converted.Add(record);
      if (!status.ok()) {
        return At(absl::StrCat(name, ": record ", first_record + 1,
                               " does not fit the schema of the table's other files"),
                  status);
      }
    }
    converted.EndPage();
  }
  return converted.Finish(match.table(), name);
}

}  // namespace pinstripe
