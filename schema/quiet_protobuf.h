#pragma once

namespace pinstripe {

// While one exists, on any thread, libprotobuf logs nothing that is not fatal. Its lines would
// quote input as it is, and its failures come back to us anyway. At other times a program's own use
// of libprotobuf logs as before.
class QuietProtobuf {
 public:
  QuietProtobuf();
  QuietProtobuf(const QuietProtobuf&) = delete;
  QuietProtobuf& operator=(const QuietProtobuf&) = delete;
  ~QuietProtobuf();
};

}  // namespace pinstripe
