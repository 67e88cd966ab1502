// PIN_ASSERT states what hot loops trust without checking. It is for our own bugs, never for bad
// input. The presets `sanitize` and `threads` turn it on; otherwise it compiles to nothing. It does
// not follow NDEBUG, which has to match the builds of Abseil and protobuf.
#pragma once

#include <cstdio>
#include <cstdlib>

#ifdef PINSTRIPE_ASSERTIONS
#define PIN_ASSERT(condition)                                                                  \
  ((condition) ? void()                                                                        \
               : (std::fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
                  std::abort()))
#else
#define PIN_ASSERT(condition) static_cast<void>(false && (condition))
#endif
