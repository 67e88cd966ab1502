#include "query/index/key_table.h"

#include <gmock/gmock.h>

#include <random>
#include <unordered_map>

#include "base/simd.h"

namespace pinstripe::query {
namespace {

// Keys that each stand for a different number. Its remainder by 7 is the last column, or NULL for
// 0.
struct Keys {
  Keys(std::span<const Storage> storages, std::span<const uint64_t> numbers) {
    ValueStore& first = stores.emplace_back(storages[0]);
    for (const uint64_t number : numbers) {
      if (number == 0) {
        first.AppendNull();
      } else if (storages[0] == Storage::kText) {
        first.AppendText(std::string(number % 50, '-') + std::to_string(number));
      } else if (storages[0] == Storage::kReal) {
        first.AppendReal(static_cast<double>(number) / 3);
      } else {
        first.AppendInteger(static_cast<int64_t>(number * number * 0x9e3779b1));
      }
    }
    if (storages.size() > 1) {
      ValueStore& last = stores.emplace_back(storages[1]);
      for (const uint64_t number : numbers)
        number % 7 == 0 ? last.AppendNull() : last.AppendInteger(number % 7);
    }
    for (const ValueStore& store : stores) columns.push_back(store.view());
  }

  std::deque<ValueStore> stores;
  std::vector<Vector> columns;
};

// So many keys that some are all but sure to share their 32 bits of hash.
void CheckAgainstAMap(const std::vector<Storage>& storages, uint64_t seed) {
  constexpr uint32_t kBatchRows = 5000;
  std::mt19937_64 random(seed);
  std::vector<KeyTable> tables;
  std::unordered_map<uint64_t, uint32_t> ids_by_number[2];
  Arena arena;
  for (auto& known : ids_by_number) {
    KeyTable& table = tables.emplace_back(storages, true);
    for (int batch = 0; batch < 45; ++batch) {
      std::vector<uint64_t> numbers(kBatchRows);
      for (uint64_t& number : numbers) number = random() % (batch % 8 == 0 ? 100 : 1'000'000);
      const Keys keys(storages, numbers);
      arena.Reset();
      const uint32_t* ids = table.Insert(keys.columns, arena);
      for (uint32_t i = 0; i < kBatchRows; ++i)
        ASSERT_EQ(known.emplace(numbers[i], ids[i]).first->second, ids[i]);
      ASSERT_EQ(table.size(), known.size());
    }
  }
  const KeyTable::Union all = tables[0].UnionWith(tables[1], 3);
  size_t added = 0;
  for (const auto& [number, id] : ids_by_number[1]) {
    const auto shared = ids_by_number[0].find(number);
    added += shared == ids_by_number[0].end();
    if (shared != ids_by_number[0].end()) {
      ASSERT_EQ(all.ids[id], shared->second);
    } else {
      ASSERT_GE(all.ids[id], tables[0].size());
      ASSERT_EQ(all.added[all.ids[id] - tables[0].size()], id);
    }
  }
  EXPECT_EQ(all.added.size(), added);
}

TEST(KeyTable, NumbersKeysAsAMapDoes) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    ActiveSimdTarget() = target;
    CheckAgainstAMap({Storage::kInteger}, static_cast<int>(target));
  }
  CheckAgainstAMap({Storage::kReal}, 3);
  CheckAgainstAMap({Storage::kText, Storage::kInteger}, 4);
}

TEST(HashSlots, TellsApartKeysThatOverflowTheLastBucket) {
  HashSlots slots;
  constexpr uint32_t kHash = ~uint32_t{0};
  for (uint32_t id = 0; id < 100; ++id) EXPECT_EQ(slots.Add(kHash - id % 2), id);
  for (uint32_t id = 0; id < 100; ++id) {
    const auto is_sought = [=](uint32_t other) { return other == id; };
    EXPECT_EQ(slots.FindAmong(kHash - id % 2, is_sought), id);
    EXPECT_EQ(slots.FindAmong(kHash - 2, is_sought), kNoRow);
  }
}

}  // namespace
}  // namespace pinstripe::query
