#include "text/text_format/text_format.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "base/status.h"
#include "schema/quiet_protobuf.h"
#include "text/text_format/plain_text_reader.h"
#include "wire/record_frames.h"

namespace pinstripe {
namespace {

namespace pb = google::protobuf;

// A run's context.
enum Layout { kUndecided, kLines, kOneRecord };

constexpr std::string_view kLineEnds = "\r\n";

// Without its line end.
std::string_view TakeLine(std::string_view& text, char end) {
  const std::string_view line = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

// Calls `visit` for the lines, until that returns false.
template <typename Visit>
void ForEachLine(std::string_view text, Visit visit) {
  while (!text.empty()) {
    for (std::string_view rest = TakeLine(text, '\n'); !rest.empty();) {
      if (!visit(TakeLine(rest, '\r'))) return;
    }
  }
}

std::string_view Trimmed(std::string_view line) {
  return Std(absl::StripAsciiWhitespace(Absl(line)));
}

Layout LayoutOf(std::string_view text) {
  constexpr int kTellingLines = 1000;
  bool opens_message = false;
  int lines = 0;
  Layout layout = kLines;
  ForEachLine(text, [&](std::string_view line) {
    const std::string_view content = Trimmed(line);
    if (content.empty() || content.starts_with('#')) return true;
    if (opens_message && (content.data() != line.data() || content == "}")) layout = kOneRecord;
    opens_message = content.ends_with('{') || content.ends_with('<') || content.ends_with('[');
    return layout == kLines && ++lines < kTellingLines;
  });
  return layout;
}

// libprotobuf ends a comment only at LF, so this turns each lone CR outside a string into one.
void MendLineEnds(std::string& text) {
  bool in_comment = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    char& c = text[i];
    if (c == '\r' && quote == 0 && text[i + 1] != '\n') c = '\n';
    if (c == '\n') {
      in_comment = false;
      quote = 0;
    } else if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (!in_comment) {
      in_comment = c == '#';
      if (c == '"' || c == '\'') quote = c;
    }
  }
}

class TextFormatCutter final : public TextCutter {
 public:
  explicit TextFormatCutter(Layout layout) : layout_(layout) {}

  TextCut Cut(PaddedView text, bool is_last) override {
    const size_t size = is_last ? text.size() : text.find_last_of(kLineEnds) + 1;
    if (layout_ == kUndecided && size > 0) layout_ = LayoutOf(text);
    return {layout_ == kOneRecord && !is_last ? 0 : size, layout_};
  }

 private:
  Layout layout_;
};

struct FirstError final : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at_line, int /*column*/, absl::string_view text) override {
#else
  void AddError(int at_line, int /*column*/, const std::string& text) override {
#endif
    if (!message.empty()) return;
    message = std::string(text);
    line = at_line;
  }

  std::string message;
  int line = 0;
};

class Converter final : public TextConverter {
 public:
  explicit Converter(const pb::Descriptor& type)
      : plain_(type), message_(factory_.GetPrototype(&type)->New()) {
    parser_.RecordErrorsTo(&error_);
    parser_.SetRecursionLimit(kMaxNesting);
    // The shredder words that fault.
    parser_.AllowPartialMessage(true);
  }

  void Convert(const TextRun& run, RecordSink& sink) override {
    const QuietProtobuf quiet;
    if (run.context == kOneRecord) {
      ConvertRecord(run.text, sink);
      return;
    }
    ForEachLine(run.text, [&](std::string_view line) {
      const std::string_view content = Trimmed(line);
      return content.empty() || (content.starts_with('#') && content != kEmptyRecordLine) ||
             ConvertRecord(line, sink);
    });
  }

 private:
  // Returns whether to go on.
  bool ConvertRecord(std::string_view source, RecordSink& sink) {
    if (plain_.Read(source, sink.wire)) {
      sink.Accept(source);
      return true;
    }
    error_.message.clear();
    std::string_view lines = source;
    std::string mended;
    if (source.find('\r') != std::string_view::npos) {
      MendLineEnds(mended.assign(source));
      lines = mended;
    }
    pb::io::ArrayInputStream text(lines.data(), static_cast<int>(lines.size()));
    if (!parser_.Parse(&text, message_.get())) {
      std::string_view rest = lines;
      for (int line = 0; line < error_.line; ++line) TakeLine(rest, '\n');
      return sink.Refuse(source, source.end() - rest.size(),
                         absl::InvalidArgumentError(error_.message));
    }
    const size_t size = message_->ByteSizeLong();
    char* const wire = sink.wire.Extend(size);
    if (size <= kMaxRecordBytes) {
      pb::io::ArrayOutputStream array(wire, static_cast<int>(size));
      pb::io::CodedOutputStream out(&array);
      // Or the order of a map's entries would differ from run to run.
      out.SetSerializationDeterministic(true);
      message_->SerializeWithCachedSizes(&out);
    }
    sink.Accept(source);
    return true;
  }

  PlainTextReader plain_;
  pb::DynamicMessageFactory factory_;
  std::unique_ptr<pb::Message> message_;
  FirstError error_;
  pb::TextFormat::Parser parser_;
};

class TextFormatSyntax final : public TextSyntax {
 public:
  TextFormatSyntax(Schema schema, Layout layout) : schema_(std::move(schema)), layout_(layout) {}

  std::unique_ptr<TextCutter> NewCutter() const override {
    return std::make_unique<TextFormatCutter>(layout_);
  }
  std::unique_ptr<TextConverter> NewConverter() const override {
    return std::make_unique<Converter>(schema_.root());
  }

 private:
  Schema schema_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<TextSyntax> NewTextFormatSyntax(const Schema& schema, bool is_one_record) {
  return std::make_unique<TextFormatSyntax>(schema, is_one_record ? kOneRecord : kUndecided);
}

}  // namespace pinstripe
