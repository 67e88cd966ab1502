#include "pinstripe/schema.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <optional>

#include "base/exceptions.h"
#include "base/io/input.h"
#include "base/status.h"
#include "base/text/suggest.h"
#include "base/text/utf8.h"
#include "pinstripe/printable.h"
#include "schema/column.h"
#include "schema/inferred.h"
#include "schema/proto_files.h"
#include "schema/quiet_protobuf.h"
#include "schema/well_known.h"

namespace pinstripe {

namespace pb = google::protobuf;

struct Schema::State {
  pb::DescriptorPool pool;
  std::vector<const pb::FileDescriptor*> files;
  std::optional<Column> columns;
};

namespace {

// libprotobuf writes each byte past ASCII as an octal escape. This undoes those that are UTF-8.
std::string WithReadableStrings(std::string_view proto) {
  constexpr size_t kEscapeBytes = 4;
  std::string out;
  while (!proto.empty()) {
    size_t size = 0;
    while (proto.substr(size).starts_with("\\3") || proto.substr(size).starts_with("\\2"))
      size = std::min(size + kEscapeBytes, proto.size());
    std::string text;
    const bool is_text =
        size > 0 && absl::CUnescape(Absl(proto.substr(0, size)), &text) && IsUtf8(text);
    if (size == 0) size = proto.starts_with("\\\\") ? 2 : 1;
    out += is_text ? std::string_view(text) : proto.substr(0, size);
    proto.remove_prefix(size);
  }
  return out;
}

// Builds a set's files, which may come in any order and lack the well-known ones.
class PoolBuilder final : public pb::DescriptorPool::ErrorCollector {
 public:
  PoolBuilder(const pb::FileDescriptorSet& set, Schema::State& state) : state_(state) {
    for (const pb::FileDescriptorProto& file : set.file()) unbuilt_.emplace(file.name(), &file);
  }

  absl::Status Build(const std::string& name, int depth = 0) {
    constexpr int kMaxImportDepth = 1000;
    if (state_.pool.FindFileByName(name) != nullptr) return absl::OkStatus();
    pb::FileDescriptorProto copy;
    const pb::FileDescriptorProto* file = &copy;
    if (const auto found = unbuilt_.find(name); found != unbuilt_.end()) {
      file = found->second;
    } else if (WellKnownFile(name) != nullptr) {
      WellKnownFile(name)->CopyTo(&copy);
    } else {
      return absl::InvalidArgumentError("the descriptor set lacks " + name +
                                        "; make it with protoc --include_imports");
    }
    if (depth > kMaxImportDepth) return absl::InvalidArgumentError(name + " imports itself");
    PIN_RETURN_IF_ERROR(At(name, CheckOptionNesting(*file)));
    bool imports_lite = false;
    for (const std::string& import : file->dependency()) {
      PIN_RETURN_IF_ERROR(Build(import, depth + 1));
      imports_lite |= state_.pool.FindFileByName(import)->options().optimize_for() ==
                      pb::FileOptions::LITE_RUNTIME;
    }
    // Only a lite file may import one, and the files that we make import those of users.
    if (imports_lite && file->options().optimize_for() != pb::FileOptions::LITE_RUNTIME) {
      copy = *file;
      copy.mutable_options()->set_optimize_for(pb::FileOptions::LITE_RUNTIME);
      file = &copy;
    }
    const pb::FileDescriptor* built = state_.pool.BuildFileCollectingErrors(*file, this);
    if (built == nullptr) return absl::InvalidArgumentError(error_);
    state_.files.push_back(built);
    return absl::OkStatus();
  }

#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(absl::string_view file, absl::string_view element,
                   const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                   absl::string_view message) override {
#else
  void AddError(const std::string& file, const std::string& element,
                const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                const std::string& message) override {
#endif
    if (error_.empty()) error_ = absl::StrCat(file, ": ", element, ": ", message);
  }

 private:
  Schema::State& state_;
  absl::flat_hash_map<std::string, const pb::FileDescriptorProto*> unbuilt_;
  std::string error_;
};

std::vector<const pb::Descriptor*> MessagesOf(const std::vector<const pb::FileDescriptor*>& files) {
  std::vector<const pb::Descriptor*> types;
  for (const pb::FileDescriptor* file : files) {
    for (int i = 0; i < file->message_type_count(); ++i) types.push_back(file->message_type(i));
  }
  for (size_t next = 0; next < types.size(); ++next) {
    for (int i = 0; i < types[next]->nested_type_count(); ++i) {
      if (!types[next]->nested_type(i)->options().map_entry())
        types.push_back(types[next]->nested_type(i));
    }
  }
  return types;
}

// Calls `visit` for each field that a record of `root` can have, once, at any depth.
template <typename Visit>
void ForEachReachableField(const pb::Descriptor& root, Visit visit) {
  std::vector<const pb::Descriptor*> types = {&root};
  absl::flat_hash_set<const pb::Descriptor*> seen = {&root};
  for (size_t next = 0; next < types.size(); ++next) {
    for (const pb::FieldDescriptor* field : FieldsOf(*types[next])) {
      visit(*field);
      const pb::Descriptor* type = field->message_type();
      if (type != nullptr && seen.insert(type).second) types.push_back(type);
    }
  }
}

std::vector<std::string> NamesOf(const std::vector<const pb::Descriptor*>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const pb::Descriptor* type : types) names.emplace_back(type->full_name());
  std::ranges::sort(names);
  return names;
}

// The messages of `files` that could be the root: those that no other message has as a field.
std::vector<const pb::Descriptor*> RootCandidates(
    const std::vector<const pb::FileDescriptor*>& files) {
  const std::vector<const pb::Descriptor*> types = MessagesOf(files);
  absl::flat_hash_set<const pb::Descriptor*> contained;
  for (const pb::Descriptor* type : types) {
    for (const pb::FieldDescriptor* field : FieldsOf(*type)) {
      const pb::Descriptor* inner =
          (field->is_map() ? field->message_type()->field(1) : field)->message_type();
      if (inner != type) contained.insert(inner);
    }
  }
  std::vector<const pb::Descriptor*> candidates = types;
  std::erase_if(candidates, [&](const pb::Descriptor* type) { return contained.contains(type); });
  return candidates.empty() ? types : candidates;
}

absl::StatusOr<const pb::Descriptor*> ChooseRoot(const Schema::State& state,
                                                 const std::vector<std::string>& given_files,
                                                 std::string_view type) {
  if (type.starts_with('.')) type.remove_prefix(1);
  if (const pb::Descriptor* named = state.pool.FindMessageTypeByName(std::string(type)))
    return named;

  std::vector<const pb::FileDescriptor*> files = state.files;
  std::erase_if(files, [&](const pb::FileDescriptor* file) {
    if (given_files.empty()) return absl::StartsWith(file->name(), "google/protobuf/");
    return std::ranges::find(given_files, file->name()) == given_files.end();
  });
  std::vector<const pb::Descriptor*> candidates = RootCandidates(files);
  if (type == "*" && !candidates.empty()) return candidates[0];
  if (!type.empty()) {
    const std::vector<const pb::Descriptor*> all = MessagesOf(state.files);
    std::vector<const pb::Descriptor*> endings = all;
    std::erase_if(endings, [&](const pb::Descriptor* message) {
      return !absl::EndsWith(message->full_name(), absl::StrCat(".", Absl(type)));
    });
    if (endings.empty()) {
      std::string hint = SuggestNearest(type, NamesOf(all));
      if (hint.empty()) hint = "; the likely roots are " + absl::StrJoin(NamesOf(candidates), ", ");
      return absl::InvalidArgumentError(
          absl::StrCat("the schema has no message ", Absl(type), hint));
    }
    candidates = endings;
  }
  if (candidates.size() == 1) return candidates[0];
  if (candidates.empty()) return absl::InvalidArgumentError("the schema defines no message");
  return absl::InvalidArgumentError(
      "several messages could be the records' type; name one with --type:\n  " +
      absl::StrJoin(NamesOf(candidates), "\n  "));
}

absl::StatusOr<std::shared_ptr<Schema::State>> Build(const pb::FileDescriptorSet& set,
                                                     const std::vector<std::string>& given_files,
                                                     std::string_view type) {
  const QuietProtobuf quiet;
  auto state = std::make_shared<Schema::State>();
  PoolBuilder builder(set, *state);
  for (const pb::FileDescriptorProto& file : set.file())
    PIN_RETURN_IF_ERROR(builder.Build(file.name()));
  for (const pb::Descriptor* message : MessagesOf(state->files))
    PIN_RETURN_IF_ERROR(CheckWellKnownFields(*message));
  PIN_ASSIGN_OR_RETURN(const pb::Descriptor* root, ChooseRoot(*state, given_files, type));
  state->columns.emplace(*root);
  return state;
}

pb::FileDescriptorSet FilesNeededBy(const pb::Descriptor& root) {
  pb::FileDescriptorSet set;
  AddWithImports(*root.file(), set);
  ForEachReachableField(root, [&](const pb::FieldDescriptor& field) {
    if (field.is_extension()) AddWithImports(*field.file(), set);
  });
  return set;
}

}  // namespace

absl::StatusOr<Schema> Schema::FromProtoFiles(const std::vector<std::string>& paths,
                                              const std::vector<std::string>& import_dirs,
                                              std::string_view type) {
  return CatchAsStatus([&]() -> absl::StatusOr<Schema> {
    PIN_ASSIGN_OR_RETURN(const CompiledProtos compiled, CompileProtos(paths, import_dirs));
    PIN_ASSIGN_OR_RETURN(auto state, Build(compiled.files, compiled.names, type));
    return Schema(std::move(state));
  });
}

absl::StatusOr<Schema> Schema::FromDescriptorSet(std::string_view bytes, std::string_view type) {
  return CatchAsStatus([&]() -> absl::StatusOr<Schema> {
    const QuietProtobuf quiet;
    pb::Arena arena;
    auto& set =
        *static_cast<pb::FileDescriptorSet*>(pb::FileDescriptorSet::default_instance().New(&arena));
    if (!set.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
        set.file().empty()) {
      return absl::InvalidArgumentError(
          "not a descriptor set; make one with protoc --include_imports -o FILE");
    }
    PIN_ASSIGN_OR_RETURN(auto state, Build(set, {}, type));
    return Schema(std::move(state));
  });
}

absl::StatusOr<Schema> Schema::FromDescriptorSetFile(const std::string& path,
                                                     std::string_view type) {
  return CatchAsStatus([&]() -> absl::StatusOr<Schema> {
    PIN_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path));
    absl::StatusOr<Schema> schema = FromDescriptorSet(bytes, type);
    if (!schema.ok()) return At(path, schema.status());
    return schema;
  });
}

absl::StatusOr<Schema> Schema::FromDescriptor(const pb::Descriptor& root) {
  return CatchAsStatus([&]() -> absl::StatusOr<Schema> {
    PIN_ASSIGN_OR_RETURN(auto state, Build(FilesNeededBy(root), {}, root.full_name()));
    return Schema(std::move(state));
  });
}

const pb::Descriptor& Schema::root() const { return *columns().message_type(); }

bool Schema::inferred() const { return inferred::IsInferred(root()); }

std::vector<const pb::Descriptor*> Schema::Messages() const { return MessagesOf(state_->files); }

const Column& Schema::columns() const { return *state_->columns; }

std::string Schema::DescriptorSet() const {
  const QuietProtobuf quiet;
  pb::FileDescriptorSet set = FilesNeededBy(root());
  // An Any may hold a message of any file that was given.
  bool has_any = false;
  ForEachReachableField(root(), [&](const pb::FieldDescriptor& field) {
    has_any |= field.message_type() != nullptr &&
               field.message_type()->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_ANY;
  });
  for (const pb::FileDescriptor* file : state_->files) {
    if (has_any) AddWithImports(*file, set);
  }
  return set.SerializeAsString();
}

std::string Schema::ProtoText() const {
  const QuietProtobuf quiet;
  std::string text = absl::StrCat("// Records are ", root().full_name(), ".\n");
  const pb::FileDescriptorSet set = FilesNeededBy(root());
  for (const pb::FileDescriptorProto& file : set.file()) {
    if (file.name() != root().file()->name() && WellKnownFile(file.name()) != nullptr) continue;
    absl::StrAppend(&text, "\n// ", Printable(file.name()), "\n",
                    state_->pool.FindFileByName(file.name())->DebugString());
  }
  // libprotobuf leaves the names of imports as they are. In its quotes, our escapes mean the same.
  return PrintableLines(WithReadableStrings(text));
}

}  // namespace pinstripe
