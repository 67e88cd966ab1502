// Prints the seconds that libprotobuf takes to turn the requests into a file of JSON lines or of
// text format, or from text format into a varint-delimited file.
#include <absl/strings/str_split.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <array>
#include <fstream>
#include <future>
#include <iostream>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/request.pb.h"
#include "bench/timers/loaded_stream.h"
#include "bench/timers/timing.h"

namespace pinstripe::bench {
namespace {

namespace util = google::protobuf::util;

// Goes straight from wire bytes, which is quicker than parsing and printing a message.
std::string JsonLines(std::span<const std::string_view> records) {
  const google::protobuf::Descriptor& type = *workload::Request::descriptor();
  const std::unique_ptr<util::TypeResolver> resolver(
      util::NewTypeResolverForDescriptorPool("types", type.file()->pool()));
  const std::string type_url = "types/" + std::string(type.full_name());
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;

  std::string lines, wire, json;
  for (const std::string_view record : records) {
    wire = record;
    json.clear();
    Require(util::BinaryToJsonString(resolver.get(), type_url, wire, &json, options).ok(),
            "a record is malformed");
    lines += json;
    lines += '\n';
  }
  return lines;
}

std::string TextLines(std::span<const std::string_view> records) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  workload::Request request;
  std::string lines, text;
  for (const std::string_view record : records) {
    Require(request.ParseFromArray(record.data(), record.size()) &&
                printer.PrintToString(request, &text),
            "a record is malformed");
    lines += text;
    lines.back() = '\n';  // In place of a space.
  }
  return lines;
}

std::string Delimited(std::span<const std::string_view> lines) {
  google::protobuf::TextFormat::Parser parser;
  workload::Request request;
  std::string records;
  for (const std::string_view line : lines) {
    google::protobuf::io::ArrayInputStream in(line.data(), line.size());
    Require(parser.Parse(&in, &request), "a line is malformed");
    std::array<uint8_t, 5> length;
    const uint8_t* end = google::protobuf::io::CodedOutputStream::WriteVarint32ToArray(
        request.ByteSizeLong(), length.data());
    records.append(length.cbegin(), end);
    request.AppendToString(&records);
  }
  return records;
}

double SecondsToWrite(decltype(&JsonLines) convert, std::span<const std::string_view> records,
                      const char* path, int threads) {
  return SecondsOf([&] {
    std::vector<std::future<std::string>> shares;
    for (int left = threads; left > 0; --left) {
      const auto share = records.first(records.size() / left);
      records = records.subspan(share.size());
      shares.push_back(std::async(std::launch::async, convert, share));
    }
    std::ofstream file(path);
    for (auto& share : shares) file << share.get();
    Require(file.flush().good(), "cannot write the output");
  });
}

}  // namespace
}  // namespace pinstripe::bench

int main(int argc, char** argv) {
  using namespace pinstripe::bench;
  Require(argc == 5, "usage: time_conversion to_json|to_text|from_text IN OUT THREADS");
  const std::string_view work = argv[1];
  const int threads = std::stoi(argv[4]);
  if (work == "from_text") {
    const std::string text = ReadFile(argv[2]);
    std::vector<std::string_view> lines;
    for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
      lines.emplace_back(line.data(), line.size());
    std::cout << SecondsToWrite(Delimited, lines, argv[3], threads) << '\n';
  } else {
    const LoadedStream stream(argv[2]);
    const auto convert = work == "to_json" ? JsonLines : TextLines;
    std::cout << SecondsToWrite(convert, stream.records(), argv[3], threads) << '\n';
  }
}
