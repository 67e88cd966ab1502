#include "schema/proto_files.h"

#include <absl/strings/str_join.h>
#include <google/protobuf/any.pb.h>
#include <google/protobuf/api.pb.h>
#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/file_descriptor.h"
#include "base/io/input.h"
#include "base/status.h"
#include "base/text/text_encoding.h"
#include "schema/limits.h"
#include "schema/quiet_protobuf.h"

namespace pinstripe {
namespace {

namespace fs = std::filesystem;
namespace pb = google::protobuf;

class Errors final : public pb::compiler::MultiFileErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(absl::string_view file, int line, int column,
                   absl::string_view message) override {
#else
  void AddError(const std::string& file, int line, int column,
                const std::string& message) override {
#endif
    constexpr size_t kMaxShown = 5;
    if (lines_.size() == kMaxShown) return;
    lines_.push_back(line < 0 ? absl::StrCat(file, ": ", message)
                              : absl::StrCat(file, ":", line + 1, ":", column + 1, ": ", message));
  }

  absl::Status ToStatus() const {
    std::string text = absl::StrJoin(lines_, "\n");
    if (text.find("File not found") != std::string::npos)
      text += "\nName the folder that imports start from with -I.";
    return absl::InvalidArgumentError(text);
  }

 private:
  std::vector<std::string> lines_;
};

// libprotobuf's parser recurses without a limit.
bool NestsTooDeep(const std::string& text) {
  struct Quiet final : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
    void RecordError(int /*line*/, int /*column*/, absl::string_view /*message*/) override {}
#else
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
#endif
  } quiet;
  const auto opens = [](char c) { return c == '{' || c == '<' || c == '['; };
  if (std::ranges::count_if(text, [&](char c) { return opens(c) || c == '.'; }) <= kMaxNesting)
    return false;
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&stream, &quiet);
  int depth = 0;
  int dots = 0;  // An option's name, as in (a).b.c, nests too.
  while (depth <= kMaxNesting && dots <= kMaxNesting && tokens.Next()) {
    const char first = tokens.current().text[0];
    if (opens(first)) ++depth;
    if (depth > 0 && (first == '}' || first == '>' || first == ']')) --depth;
    if (first == '.') ++dots;
    if (first == '=' || first == ':' || first == ';' || opens(first)) dots = 0;
  }
  return depth > kMaxNesting || dots > kMaxNesting;
}

// Reflection would be shorter, but takes longer to set up than a small query does.
template <typename Proto>
bool OptionsNestTooDeep(const Proto& proto) {
  bool is_deep = std::ranges::any_of(
      proto.options().uninterpreted_option(), [](const pb::UninterpretedOption& option) {
        return option.name_size() > kMaxNesting || NestsTooDeep(option.aggregate_value());
      });
  const auto visit = [&]<typename... Parts>(const pb::RepeatedPtrField<Parts>&... lists) {
    is_deep = (is_deep || ... || std::ranges::any_of(lists, OptionsNestTooDeep<Parts>));
  };
  if constexpr (std::is_same_v<Proto, pb::FileDescriptorProto>) {
    visit(proto.message_type(), proto.enum_type(), proto.extension(), proto.service());
  } else if constexpr (std::is_same_v<Proto, pb::DescriptorProto>) {
    visit(proto.nested_type(), proto.enum_type(), proto.extension(), proto.field(),
          proto.oneof_decl(), proto.extension_range());
  } else if constexpr (std::is_same_v<Proto, pb::EnumDescriptorProto>) {
    visit(proto.value());
  } else if constexpr (std::is_same_v<Proto, pb::ServiceDescriptorProto>) {
    visit(proto.method());
  }
  return is_deep;
}

// libprotobuf ends a line, and so a comment, only at LF. A lone CR ends one here too, unless it is
// a stray within the prose of a comment, which protoc takes.
void MendLineEnds(std::string& text) {
  bool code_follows = false;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == '\n') code_follows = false;
    if (text[i] == ';' || text[i] == '{' || text[i] == '}') code_follows = true;
    if (text[i] == '\r' && code_follows) text[i] = '\n';
  }
}

absl::Status CheckSource(const std::string& text) {
  PIN_RETURN_IF_ERROR(ByteOrderMarkSize(text).status());
  // Descriptor sets have these bytes.
  if (text.find_first_of("\x12\0", 0, 2) != std::string::npos) {
    return absl::InvalidArgumentError(
        "it is not UTF-8 text; if it is a descriptor set, give it with --descriptors");
  }
  if (NestsTooDeep(text))
    return absl::InvalidArgumentError(absl::StrCat("it nests more than ", kMaxNesting, " deep"));
  return absl::OkStatus();
}

// Reads each file whole and checks it. The parser would take a failed read for the file's end.
class CheckedSources final : public pb::compiler::DiskSourceTree {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  pb::io::ZeroCopyInputStream* Open(absl::string_view name) override {
#else
  pb::io::ZeroCopyInputStream* Open(const std::string& name) override {
#endif
    const std::unique_ptr<pb::io::ZeroCopyInputStream> file(DiskSourceTree::Open(name));
    if (file == nullptr) return nullptr;
    std::string& text = texts_.emplace_back();
    const void* bytes = nullptr;
    for (int size = 0; file->Next(&bytes, &size);)
      text.append(static_cast<const char*>(bytes), size);
    MendLineEnds(text);
    errno = dynamic_cast<const pb::io::FileInputStream&>(*file).GetErrno();
    status_.Update(errno != 0 ? SystemError(std::string(name), "read")
                              : At(Std(name), CheckSource(text)));
    if (!status_.ok()) return nullptr;
    return new pb::io::ArrayInputStream(text.data(), static_cast<int>(text.size()));
  }

  const absl::Status& status() const { return status_; }

 private:
  std::deque<std::string> texts_;
  absl::Status status_;
};

fs::path Absolute(const std::string& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

}  // namespace

const pb::FileDescriptor* WellKnownFile(const std::string& name) {
  if (!name.starts_with("google/protobuf/")) return nullptr;
  // Naming a type of each file also makes a static link include it.
  for (const pb::Descriptor* type :
       {pb::Any::descriptor(), pb::Api::descriptor(), pb::Duration::descriptor(),
        pb::Empty::descriptor(), pb::FieldMask::descriptor(), pb::FileDescriptorSet::descriptor(),
        pb::SourceContext::descriptor(), pb::Struct::descriptor(), pb::Timestamp::descriptor(),
        pb::Type::descriptor(), pb::Int32Value::descriptor()}) {
    if (type->file()->name() == name) return type->file();
  }
  return nullptr;
}

void AddWithImports(const pb::FileDescriptor& file, pb::FileDescriptorSet& set) {
  for (const pb::FileDescriptorProto& present : set.file()) {
    if (present.name() == file.name()) return;
  }
  for (int i = 0; i < file.dependency_count(); ++i) AddWithImports(*file.dependency(i), set);
  file.CopyTo(set.add_file());
}

absl::Status CheckOptionNesting(const pb::FileDescriptorProto& file) {
  if (!OptionsNestTooDeep(file)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("an option nests more than ", kMaxNesting, " deep"));
}

absl::StatusOr<CompiledProtos> CompileProtos(const std::vector<std::string>& paths,
                                             const std::vector<std::string>& import_dirs) {
  const QuietProtobuf quiet;
  CheckedSources tree;
  std::vector<fs::path> roots(import_dirs.size());
  std::ranges::transform(import_dirs, roots.begin(), Absolute);

  CompiledProtos compiled;
  for (const std::string& path : paths) {
    // As with protoc, a path may also be given from an import folder.
    fs::path file = Absolute(path);
    std::error_code ignored;
    for (size_t i = 0; i < import_dirs.size() && !fs::exists(file, ignored); ++i) {
      if (fs::exists(roots[i] / path, ignored)) file = roots[i] / path;
    }
    // For the system's own word on what is wrong with it.
    if (!fs::is_fifo(file, ignored)) PIN_RETURN_IF_ERROR(ReadWholeFile(file).status());
    const auto holds_file = [&](const fs::path& root) {
      return *file.lexically_relative(root).begin() != "..";
    };
    if (std::ranges::none_of(roots, holds_file)) roots.push_back(file.parent_path());
    compiled.names.push_back(file.lexically_relative(*std::ranges::find_if(roots, holds_file)));
    tree.MapPath(compiled.names.back(), file.string());
  }
  for (const std::string& path : paths) {
    for (fs::path folder = Absolute(path); folder.has_relative_path();) {
      folder = folder.parent_path();
      roots.push_back(folder);
    }
  }
  for (const fs::path& root : roots) tree.MapPath("", root.string());

  Errors errors;
  pb::DescriptorPoolDatabase well_known(*pb::DescriptorPool::generated_pool());
  pb::compiler::SourceTreeDescriptorDatabase sources(&tree, &well_known);
  sources.RecordErrorsTo(&errors);
  const pb::DescriptorPool pool(&sources, sources.GetValidationErrorCollector());
  for (const std::string& name : compiled.names) {
    const pb::FileDescriptor* file = pool.FindFileByName(name);
    PIN_RETURN_IF_ERROR(tree.status());
    if (file == nullptr) return errors.ToStatus();
    AddWithImports(*file, compiled.files);
  }
  return compiled;
}

}  // namespace pinstripe
