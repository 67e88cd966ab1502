#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "bench/timers/timing.h"

namespace pinstripe::bench {

inline std::string ReadFile(const char* path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  Require(std::ifstream(path).read(bytes.data(), bytes.size()).good(), "cannot read the input");
  return bytes;
}

// A varint-delimited file, read and cut into records so that libprotobuf is timed for neither.
class LoadedStream {
 public:
  explicit LoadedStream(const char* path) : bytes_(ReadFile(path)) {
    for (std::string_view rest = bytes_; !rest.empty();) {
      google::protobuf::io::CodedInputStream prefix(reinterpret_cast<const uint8_t*>(rest.data()),
                                                    std::min<size_t>(rest.size(), 5));
      uint32_t size_bytes = 0;
      Require(prefix.ReadVarint32(&size_bytes), "a record's length is malformed");
      records_.push_back(rest.substr(prefix.CurrentPosition(), size_bytes));
      rest = rest.substr(prefix.CurrentPosition() + size_bytes);
    }
  }

  const std::vector<std::string_view>& records() const { return records_; }

 private:
  std::string bytes_;
  std::vector<std::string_view> records_;
};

}  // namespace pinstripe::bench
