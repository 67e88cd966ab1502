#include "table/united_schema.h"

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <deque>

#include "base/status.h"
#include "schema/column.h"
#include "schema/column_names.h"
#include "schema/inferred.h"
#include "table/field_types.h"
#include "table/payload_types.h"
#include "table/schema_draft.h"
#include "text/json/inferred/survey.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

using FieldVisitor = absl::FunctionRef<absl::Status(
    const FieldDescriptor& a, const FieldDescriptor& b, const std::string& path)>;

// Visits the fields that have one number in both, at any depth, once for each pair of types.
absl::Status ForEachCommonField(const Descriptor& a, const Descriptor& b, FieldVisitor visit) {
  struct Pair {
    const Descriptor* a;
    const Descriptor* b;
    std::string prefix;
  };
  absl::flat_hash_set<std::pair<const Descriptor*, const Descriptor*>> seen = {{&a, &b}};
  for (std::deque<Pair> pending = {{&a, &b, ""}}; !pending.empty(); pending.pop_front()) {
    const Pair& pair = pending.front();
    for (const FieldDescriptor* in_a : FieldsOf(*pair.a)) {
      const FieldDescriptor* in_b = FieldNumbered(*pair.b, in_a->number());
      if (in_b == nullptr) continue;
      const std::string path = absl::StrCat(pair.prefix, in_a->name());
      PIN_RETURN_IF_ERROR(visit(*in_a, *in_b, path));
      if (in_a->message_type() != nullptr && in_b->message_type() != nullptr &&
          seen.emplace(in_a->message_type(), in_b->message_type()).second) {
        pending.push_back({in_a->message_type(), in_b->message_type(), path + "."});
      }
    }
  }
  return absl::OkStatus();
}

// Well-known types have meanings of their own, so none can stand for another type.
bool Conflict(const FieldDescriptor& a, const FieldDescriptor& b) {
  if (!AreCompatible(a.type(), b.type())) return true;
  // The result of a query may hold objects of inferred schemas, whose numbers are their own.
  if (inferred::IsInferred(*a.containing_type()) && inferred::IsInferred(*b.containing_type()) &&
      (a.json_name() != b.json_name() || a.type() != b.type()))
    return true;
  const auto is_well_known = [](const FieldDescriptor& field) {
    return field.message_type()->well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
  };
  return a.message_type() != nullptr && b.message_type() != nullptr &&
         (is_well_known(a) || is_well_known(b)) && TypeNameOf(a) != TypeNameOf(b);
}

absl::Status CheckFields(const Descriptor& a, const std::string& a_name, const Descriptor& b,
                         const std::string& b_name) {
  return ForEachCommonField(
      a, b, [&](const FieldDescriptor& in_a, const FieldDescriptor& in_b, const std::string& path) {
        if (!Conflict(in_a, in_b)) return absl::OkStatus();
        return absl::InvalidArgumentError(absl::StrCat(
            "field ", path, " (number ", in_a.number(), ") is ", TypeNameOf(in_a), " in ", a_name,
            " but ", in_a.name() == in_b.name() ? "" : absl::StrCat(in_b.name(), ", "),
            TypeNameOf(in_b), " in ", b_name, ", and protobuf cannot read one as the other"));
      });
}

absl::Status CheckSameKind(const NamedSchema& a, const NamedSchema& b) {
  if (a.schema.inferred() != b.schema.inferred()) {
    const auto& [inferred, declared] = a.schema.inferred() ? std::tie(a, b) : std::tie(b, a);
    return absl::InvalidArgumentError(
        absl::StrCat(inferred.name, " has an inferred schema and ", declared.name,
                     " a declared one, so they cannot be one table; shred them alike"));
  }
  // A type may move to another package.
  const Descriptor& a_root = a.schema.root();
  const Descriptor& b_root = b.schema.root();
  if (a.schema.inferred() || (a_root.name() == b_root.name() &&
                              IsNumberedByPosition(a_root) == IsNumberedByPosition(b_root)))
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(a.name, " holds ", a_root.full_name(), ", but ",
                                                 b.name, " holds ", b_root.full_name()));
}

absl::StatusOr<Schema> UniteDeclared(std::span<const NamedSchema> versions,
                                     const StoresValuesOutside& stores_values_outside) {
  for (size_t i = 1; i < versions.size(); ++i) {
    for (const NamedSchema& later : versions.first(i)) {
      PIN_RETURN_IF_ERROR(CheckFields(versions[i].schema.root(), versions[i].name,
                                      later.schema.root(), later.name));
    }
  }
  SchemaDraft draft(versions[0].schema);
  for (const NamedSchema& earlier : versions.subspan(1)) draft.Include(earlier.schema.root());
  if (stores_values_outside) PIN_RETURN_IF_ERROR(draft.ChooseSigns(stores_values_outside));
  absl::StatusOr<Schema> united = draft.Build();
  if (!united.ok()) {
    return At(absl::StrCat("the schemas of the files from ", versions.back().name, " to ",
                           versions[0].name, " cannot be united"),
              united.status());
  }
  for (const NamedSchema& earlier : versions.subspan(1))
    *united = WithPayloadTypes(*united, earlier.schema);
  for (const NamedSchema& version : versions) {
    PIN_RETURN_IF_ERROR(
        CheckFields(version.schema.root(), version.name, united->root(), "the other files"));
    PIN_RETURN_IF_ERROR(ForEachCommonField(
        version.schema.root(), united->root(),
        [&](const FieldDescriptor& then, const FieldDescriptor& now, const std::string& /*path*/) {
          if (then.name() != now.name()) united->columns().AddFormerName(now, Std(then.name()));
          return absl::OkStatus();
        }));
  }
  return united;
}

}  // namespace

absl::StatusOr<Schema> Unite(std::span<const NamedSchema> versions,
                             const StoresValuesOutside& stores_values_outside) {
  for (const NamedSchema& earlier : versions.subspan(1))
    PIN_RETURN_IF_ERROR(CheckSameKind(earlier, versions[0]));
  if (!versions[0].schema.inferred()) return UniteDeclared(versions, stores_values_outside);
  std::vector<Schema> schemas;
  for (auto version = versions.rbegin(); version != versions.rend(); ++version)
    schemas.push_back(version->schema);
  return CommonInferredSchema(schemas);
}

absl::Status CheckKeepsNames(const NamedSchema& version, const Schema& united) {
  if (IsNumberedByPosition(version.schema.root())) return absl::OkStatus();
  return ForEachCommonField(
      version.schema.root(), united.root(),
      [&](const FieldDescriptor& then, const FieldDescriptor& now, const std::string& /*path*/) {
        const FieldDescriptor* heir = now.containing_type()->FindFieldByName(then.name());
        return then.is_extension() || heir == nullptr || heir == &now
                   ? absl::OkStatus()
                   : NameHasMoved(then, version.name, heir->number());
      });
}

absl::Status NameHasMoved(const FieldDescriptor& field, const std::string& file, int later_number) {
  return absl::InvalidArgumentError(absl::StrCat(
      field.name(), " is field number ", field.number(), " in ", file, " but number ", later_number,
      " in a later file, so records would not read as they did; leave the file out, or say what "
      "each number means with merge --proto"));
}

absl::Status CheckReadableAs(const NamedSchema& stored, const Descriptor& wanted,
                             const std::string& wanted_name) {
  if (!stored.schema.inferred())
    return CheckFields(stored.schema.root(), stored.name, wanted, wanted_name);
  return ForEachCommonField(
      stored.schema.root(), wanted,
      [&](const FieldDescriptor& a, const FieldDescriptor& b, const std::string& path) {
        if (a.json_name() == b.json_name() && !Conflict(a, b)) return absl::OkStatus();
        return absl::InvalidArgumentError(absl::StrCat(
            stored.name, " has an inferred schema, in which number ", a.number(), " is ", path,
            ", ", TypeNameOf(a), "; in ", wanted_name, " it is ", b.name(), ", ", TypeNameOf(b)));
      });
}

absl::Status CheckStorableAs(const NamedSchema& stored, const Descriptor& wanted,
                             const std::string& wanted_name) {
  PIN_RETURN_IF_ERROR(CheckReadableAs(stored, wanted, wanted_name));
  const auto bits = [](const FieldDescriptor& field) {
    const FieldDescriptor::CppType type = field.cpp_type();
    if (type == FieldDescriptor::CPPTYPE_BOOL) return 1;
    return type == FieldDescriptor::CPPTYPE_INT64 || type == FieldDescriptor::CPPTYPE_UINT64 ? 64
                                                                                             : 32;
  };
  const auto describe = [](const FieldDescriptor& field) {
    return (field.is_map()        ? "a map of "
            : field.is_repeated() ? "repeated "
                                  : "") +
           TypeNameOf(field);
  };
  return ForEachCommonField(
      stored.schema.root(), wanted,
      [&](const FieldDescriptor& a, const FieldDescriptor& b, const std::string& path) {
        if (bits(a) <= bits(b) && (!a.is_repeated() || b.is_repeated()) &&
            (a.is_map() || !b.is_map() || !a.is_repeated()))
          return absl::OkStatus();
        return absl::InvalidArgumentError(absl::StrCat(
            "field ", path, " (number ", a.number(), ") is ", describe(a), " in ", stored.name,
            " but ", describe(b), " in ", wanted_name, ", which would lose values"));
      });
}

}  // namespace pinstripe
