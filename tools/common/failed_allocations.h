#pragma once

namespace pinstripe::tools {

// Removes the unfinished outputs, says that memory ran out, and ends the process with status 1.
// It takes no memory, and any thread may call it.
//
// It is meant for std::set_new_handler. Abseil's hash tables and libprotobuf are left broken when
// operator new throws, and may crash as they are destroyed. The library's buffers, which take
// nearly all of the memory, do not come from operator new, and their failure is still a status.
[[noreturn]] void ExitOutOfMemory();

}  // namespace pinstripe::tools
