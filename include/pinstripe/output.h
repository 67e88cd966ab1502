#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinstripe {

// What a file holds. kTable is a query's aligned text, and kBinaryRecords any binary framing.
enum class Content { kPinstripe, kJson, kCsv, kTable, kHtml, kTextFormat, kBinaryRecords };

// What the ending of a name asks for, if anything. Case and a final ".gz" or ".zst" do not count.
// An ending that cannot be written, such as ".parquet" or ".xz", is InvalidArgument.
absl::StatusOr<std::optional<Content>> ContentOfName(const std::string& path);

struct OutputOptions {
  // If it is given, a name whose ending says otherwise is InvalidArgument, and one that ends with
  // ".gz" or ".zst" has the bytes compressed. If not, it is told from the bytes.
  std::optional<Content> content;
  // Otherwise only a file of the same content is replaced, and never records by none. Create, Write
  // or Commit is then AlreadyExists.
  bool overwrite = false;
  // The files that the bytes come from. The output may not be one of them, and only those who may
  // read all of them may read it.
  std::vector<std::string> made_from;
};

// Somewhere for bytes to go. The library makes one call at a time, though from any thread.
class Output {
 public:
  // Whether Commit waits until the file would survive a power cut.
  enum class Sync { kNo, kYes };

  // "-" is standard output. A regular file is written as a partial file, and appears under `path`
  // only when Commit succeeds; destroying the output before that leaves whatever was there
  // untouched. If another output is open on that path, in any process, the result is Aborted.
  // In a forked child, calls on a file are FailedPrecondition, and destroying it touches nothing.
  static absl::StatusOr<std::unique_ptr<Output>> Create(const std::string& path,
                                                        Sync sync = Sync::kNo);
  static absl::StatusOr<std::unique_ptr<Output>> Create(const std::string& path,
                                                        const OutputOptions& options,
                                                        Sync sync = Sync::kNo);

  // Removes the partial files of up to 16 outputs that are neither committed nor kept. It is for
  // the handler of a signal that ends the process.
  static void RemovePartialFiles();

  virtual ~Output() = default;
  virtual absl::Status Write(std::string_view bytes) = 0;
  virtual absl::Status Commit() { return absl::OkStatus(); }

  // Lets the partial file stay if the output is never committed. Returns its path, if it has one.
  virtual std::string Keep() { return ""; }
  // Waits until the partial file, as it is now, would survive a power cut.
  virtual absl::Status Persist() { return absl::OkStatus(); }
  // Adds to OutputOptions::made_from. Call it before writing what comes from these files.
  virtual absl::Status AddSources(const std::vector<std::string>& /*paths*/) {
    return absl::OkStatus();
  }
};

// Collects the bytes in memory.
class StringOutput final : public Output {
 public:
  absl::Status Write(std::string_view bytes) override {
    text_ += bytes;
    return absl::OkStatus();
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace pinstripe
