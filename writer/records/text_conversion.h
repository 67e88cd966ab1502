#pragma once

#include <map>
#include <memory>

#include "writer/records/input_batch.h"

namespace pinstripe {

// Turns the runs of textual batches into records. Use it from one thread.
class TextConversion {
 public:
  void Convert(InputBatch& batch, bool skip_bad);

 private:
  std::map<const TextSyntax*, std::unique_ptr<TextConverter>> converters_;
};

}  // namespace pinstripe
