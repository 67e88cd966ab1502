#include "base/padded.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/buffer.h"

namespace pinstripe::test {
namespace {

static_assert(!std::is_constructible_v<PaddedView, std::string_view>);
static_assert(!std::is_constructible_v<PaddedView, const char*, size_t>);
static_assert(!std::is_assignable_v<PaddedView&, std::string>);
static_assert(!std::is_constructible_v<PaddedSpan<int>, std::vector<int>&>);
static_assert(!std::is_constructible_v<PaddedSpan<int>, const Buffer<int>&>);
static_assert(!std::is_constructible_v<PaddedPointer<int>, int*>);

#ifdef PINSTRIPE_ASSERTIONS
TEST(Padding, AssertionsCatchAPartOrAnIndexPastTheEnd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Buffer<char> text(3);
  EXPECT_DEATH(text.view().Part(text.data() + 1, 3), "padded.h");
  EXPECT_DEATH(text[3], "i < size_");
}
#endif

}  // namespace
}  // namespace pinstripe::test
