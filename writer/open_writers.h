// Saves the records of writers that their program never closes.
#pragma once

#include "writer/write_job.h"

namespace pinstripe {

// Has CloseIfOpen called for `job` when the process exits, unless that has been done by then.
void CloseAtExit(WriteJob& job);

// Closes it early, or abandons it during an exception, and says on standard error if its records
// are then not at its path.
void CloseIfOpen(WriteJob& job) noexcept;

}  // namespace pinstripe
