#include "base/exceptions.h"
#include "base/io/output.h"
#include "base/status.h"
#include "pinstripe/paths.h"
#include "writer/output/compressed_output.h"
#include "writer/output/endings.h"
#include "writer/output/replacement.h"

namespace pinstripe {

absl::StatusOr<std::unique_ptr<Output>> Output::Create(const std::string& path, Sync sync) {
  return Create(path, {}, sync);
}

absl::StatusOr<std::unique_ptr<Output>> Output::Create(const std::string& path,
                                                       const OutputOptions& options, Sync sync) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::unique_ptr<Output>> {
    Packing packing = Packing::kPlain;
    if (options.content.has_value()) {
      PIN_ASSIGN_OR_RETURN(packing, PackingFor(path, *options.content));
    }
    PIN_RETURN_IF_ERROR(CheckIsNoInput(path, options.made_from));
    Audience audience(path);
    if (!IsWrittenInPlace(path)) audience.NarrowTo(options.made_from);
    PIN_ASSIGN_OR_RETURN(std::unique_ptr<Output> output, OpenOutput(path, sync, audience));
    output = Compressing(std::move(output), packing);
    if (options.overwrite) return output;
    return ProtectingEarlierFile(std::move(output), path, options.content);
  });
}

}  // namespace pinstripe
