// DISTINCT within an aggregate.
#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/hash.h"
#include "base/scratch.h"
#include "query/aggregates/accumulator.h"
#include "query/aggregates/word_bitmap.h"
#include "query/index/key_table.h"

namespace pinstripe::query {
namespace {

// A value, as 64 bits that identify it, in a group.
struct [[gnu::packed]] Member {
  uint64_t hash() const { return HashNumber(word + group * 0xd6e8feb86659fd93); }
  bool operator==(const Member& other) const {
    return ((word ^ other.word) | (group ^ other.group)) == 0;
  }

  uint64_t word;
  uint32_t group;
};

constexpr Member kNoMember{0, kNoRow};

// Whether a member is new is unpredictable, so this never branches on it. Members claim slots by
// their hash. The winner of a slot stays, those equal to it go, and the rest play another round.
void RemoveDuplicates(Buffer<Member>& members) {
  Scratch<uint32_t> winners;
  Scratch<uint32_t> slots(members.size());
  Scratch<Member> open;
  Scratch<Member> undecided(members.size());
  open.Append(members.span());
  Member* kept = members.data();
  for (uint64_t round = 1; !open.empty(); round += 2) {
    const size_t size = open.size();
    const int shift = std::countl_zero(4 * uint64_t{size} - 1);
    const Member* __restrict from = open.data();
    uint32_t* __restrict winner = winners.Reset(size_t{1} << (64 - shift));
    uint32_t* __restrict slot = slots.data();
    for (uint32_t i = 0; i < size; ++i) winner[slot[i] = from[i].hash() * round >> shift] = i;
    Member* __restrict next = undecided.Reset(size);
    for (uint32_t i = 0; i < size; ++i) {
      const Member member = from[i];
      const uint32_t rival = winner[slot[i]];
      *kept = *next = member;
      kept += rival == i;
      next += !(from[rival] == member);
    }
    undecided.resize(next - undecided.data());
    open.swap(undecided);
  }
  members.resize(kept - members.data());
}

// A bag of members that can be walked as a set. One table of them all would miss the cache for
// each. So they are only sorted into partitions, in blocks, and a partition is rid of duplicates at
// the end.
class MemberBag {
 public:
  bool empty() const { return loose_.empty() && blocks_.empty(); }
  // At most.
  size_t size() const { return loose_.size() + blocks_.size() * kBlockMembers; }

  void Add(std::span<const Member> members) {
    while (!members.empty()) {
      const size_t taken = std::min(members.size(), kBlockMembers - loose_.size());
      if (loose_.size() + taken > kBlockMembers / 8) loose_.reserve(kBlockMembers);
      loose_.Append(members.first(taken));
      members = members.subspan(taken);
      if (loose_.size() == kBlockMembers) Seal();
    }
    if (blocks_.size() < compact_at_) return;
    MemberBag compact;
    compact.compact_at_ = blocks_.size() + 2;
    ForEachPartition(1, [&](std::span<const Member> distinct) { compact.Add(distinct); });
    compact.compact_at_ = std::max(compact_at_, 3 * compact.blocks_.size());
    *this = std::move(compact);
  }

  // Takes all of `other`, after `change` to each member.
  template <typename Change>
  void Take(MemberBag& other, bool changes_words, int threads, Change change) {
    RunTasks(threads, other.blocks_.size(), [&](int, size_t i) {
      Block& block = other.blocks_[i];
      for (Member& member : block.members) change(member);
      if (changes_words) block = Partitioned(block.members.span());
    });
    std::ranges::move(other.blocks_, std::back_inserter(blocks_));
    for (Member& member : other.loose_) change(member);
    compact_at_ += other.compact_at_;
    Add(other.loose_.span());
  }

  // Shows `visit` every distinct member once, on several threads. Leaves the bag empty.
  void ForEachPartition(int threads, absl::FunctionRef<void(std::span<const Member>)> visit) {
    if (blocks_.empty() && loose_.size() < kBlockMembers / 8) {
      RemoveDuplicates(loose_);
      visit(loose_.span());
      return loose_.clear();
    }
    Seal();
    RunTasks(threads, kPartitions, [&](int, size_t partition) {
      Scratch<Member> members;
      for (const Block& block : blocks_) {
        members.Append({block.members.data() + block.starts[partition],
                        block.members.data() + block.starts[partition + 1]});
      }
      RemoveDuplicates(members);
      visit(members.span());
    });
    blocks_.clear();
  }

 private:
  static constexpr size_t kPartitions = 256;
  // Fills one huge page, with its padding.
  static constexpr size_t kBlockMembers = ((2 << 20) - kPaddingBytes) / sizeof(Member);

  struct Block {
    Buffer<Member> members;
    uint32_t starts[kPartitions + 2] = {};
  };

  static size_t PartitionOf(const Member& member) { return member.word * 0x9e3779b97f4a7c15 >> 56; }

  static Block Partitioned(std::span<const Member> members) {
    Block block;
    // Counts go two places up, so that after the sums and the moves each start is in its own.
    for (const Member& member : members) ++block.starts[PartitionOf(member) + 2];
    std::partial_sum(std::begin(block.starts), std::end(block.starts), block.starts);
    Member* __restrict sorted = block.members.Reset(members.size());
    for (const Member& member : members) sorted[block.starts[PartitionOf(member) + 1]++] = member;
    return block;
  }

  void Seal() {
    blocks_.push_back(Partitioned(loose_.span()));
    loose_.clear();
  }

  Buffer<Member> loose_;
  std::vector<Block> blocks_;
  size_t compact_at_ = 32;
};

class Distinct final : public ItemAccumulator {
 public:
  Distinct(const AggregateFunction& inner, Type type)
      : inner_(inner.create()), only_counts_(inner.only_counts), type_(type) {
    Clear();
  }

  void Grow(uint32_t groups) override { inner_->Grow(groups_ = groups); }

  void Add(const GroupedRows& rows) override {
    const uint32_t size = rows.size;
    if (groups_ == 1 && table_) {
      table_->Insert(rows.args.first(1), rows.arena);
      first_group_ids_ = table_->size();
      return;
    }
    const uint64_t* words = Identify(rows.args[0], rows.arena);
    if (groups_ == 1 && first_group_.Add(reinterpret_cast<const int64_t*>(words), size)) return;
    if (recent_.size() < std::min<size_t>(size, kRecentMembers)) {
      recent_.Assign(std::min<size_t>(std::bit_ceil(size), kRecentMembers), kNoMember);
    }
    // Most repeats of a common value are dropped here, by a cache that is looked up without a
    // branch.
    const uint32_t* groups = rows.groups;
    auto* __restrict fresh = rows.arena.Allocate<Member>(size);
    Member* __restrict recent = recent_.data();
    const size_t mask = recent_.size() - 1;
    size_t fresh_count = 0;
    for (uint32_t i = 0; i < size; ++i) {
      const Member member{words[i], groups[i]};
      Member& cached = recent[member.hash() & mask];
      fresh[fresh_count] = member;
      fresh_count += !(cached == member);
      cached = member;
    }
    members_.Add({fresh, fresh_count});
  }

  void Merge(Accumulator& other, const uint32_t* groups) override {
    auto& from = static_cast<Distinct&>(other);
    if (table_) {
      const Buffer<uint32_t> ids = table_->Merge(*from.table_);
      return TakeNumbered(from, ids.data(), table_->size(), groups, 1);
    }
    if (from.groups_ > 0 && (groups[0] != 0 || !first_group_.Add(from.first_group_)))
      from.MoveFirstGroupToBag();
    members_.Take(from.members_, /*changes_words=*/false, 1,
                  [groups](Member& member) { member.group = groups[member.group]; });
  }

  void MergeLast(Accumulator& other, const uint32_t* groups, int threads) override {
    if (!table_ || !only_counts_) return Merge(other, groups);
    // Values that are only counted need a number, but no place in the table.
    auto& from = static_cast<Distinct&>(other);
    const KeyTable::Union all = table_->UnionWith(*from.table_, threads);
    TakeNumbered(from, all.ids.data(), table_->size() + all.added.size(), groups, threads);
  }

  void Finish(ValueStore& out, int threads) override {
    if (only_counts_ && members_.empty() && groups_ > 0) {
      inner_->AddSummary({.count = first_group_.Count() + first_group_ids_}, 0);
    } else {
      MoveFirstGroupToBag();
    }
    std::mutex mutex;
    members_.ForEachPartition(threads, [&](std::span<const Member> members) {
      const std::lock_guard lock(mutex);
      Show(members, !only_counts_, [&](const GroupedRows& rows) { inner_->Add(rows); });
    });
    inner_->Finish(out, threads);
    Clear();
  }

  size_t SizeBytes() override {
    // Unless they are only counted, the values of the first group become members in the end.
    const bool stay_apart = only_counts_ && groups_ == 1 && members_.empty();
    const size_t members =
        members_.size() + (stay_apart ? 0 : first_group_.most() + first_group_ids_);
    return members * sizeof(Member) + first_group_.size_bytes() +
           (table_ ? table_->size_bytes() : 0);
  }

  bool ReduceFrames(const Vector& values, std::span<const FrameRows> frames,
                    ValueStore& out) const override {
    if (!only_counts_) return false;
    Arena arena;
    KeyTable table({type_.storage()}, true);
    const uint32_t* ids = table.Insert({&values, 1}, arena);
    std::vector<uint32_t> counts(table.size());
    int64_t distinct = 0;
    ForEachFrame(
        frames, [&](uint32_t row) { distinct += counts[ids[row]]++ == 0; },
        [&](uint32_t row) { distinct -= --counts[ids[row]] == 0; },
        [&](FrameRows frame) { out.AppendInteger(frame.empty() ? 0 : distinct); });
    return true;
  }

  ItemLayout Layout() const override { return {{type_.storage()}, {{0, {}}}}; }
  void AddItems(const GroupedRows& items) override { Add(items); }

  void TakeItems(ItemVisitor visit) override {
    // Enough that each partition of the groups gets a block that is worth writing.
    const size_t step = std::max<size_t>(members_.size() / 8, 1 << 14);
    Buffer<Member> gathered;
    const auto gather = [&](std::span<const Member> members, size_t least) {
      gathered.Append(members);
      if (gathered.size() < least) return;
      Show(gathered.span(), /*with_values=*/true, visit);
      gathered.clear();
    };
    ForEachInFirstGroup([&](std::span<const Member> members) { gather(members, step); });
    members_.ForEachPartition(1, [&](std::span<const Member> members) { gather(members, step); });
    gather({}, 1);
  }

  void FinishSorted(const SortedItems& items, ValueStore& out) override {
    const Storage storage = type_.storage();
    const auto for_each_distinct = [&](ItemVisitor visit) {
      ValueStore last(storage);
      uint32_t last_group = kNoRow;
      items.for_each([&](const GroupedRows& rows) {
        if (rows.size == 0) return;
        const Vector& values = rows.args[0];
        const Rows fresh = RowsWhere(rows.size, rows.arena, [&](size_t i) {
          return i == 0 ? rows.groups[0] != last_group ||
                              CompareValues(storage, values, 0, last.view(), 0) != 0
                        : rows.groups[i] != rows.groups[i - 1] ||
                              CompareValues(storage, values, i, values, i - 1) != 0;
        });
        last.Reset(storage);
        last.Append(values, rows.size - 1);
        last_group = rows.groups[rows.size - 1];
        const Vector args[] = {Gather(values, fresh, rows.arena)};
        visit({args, GatherArray(rows.groups, fresh.positions, fresh.size, rows.arena), fresh.size,
               0, rows.arena});
      });
    };
    inner_->FinishSorted({for_each_distinct, {}}, out);
  }

 private:
  static constexpr size_t kRecentMembers = 1 << 14;

  void Clear() {
    // What does not fit a word is numbered first.
    if (type_.storage() == Storage::kText || type_.is_time() ||
        (type_.kind == Kind::kInteger && type_.range > Range::kUnsigned)) {
      table_.emplace(std::vector{type_.storage()}, true);
    }
    recent_.clear();
    first_group_ = {};
    first_group_ids_ = 0;
    groups_ = 0;
  }

  void ForEachInFirstGroup(absl::FunctionRef<void(std::span<const Member>)> visit) const {
    first_group_.ForEachRun([&](std::span<const int64_t> words) {
      Scratch<Member> members;
      for (const int64_t word : words) members.push_back({static_cast<uint64_t>(word), 0});
      visit(members.span());
    });
    constexpr uint32_t kStep = 8192;
    for (uint32_t id = 0; id < first_group_ids_;) {
      Scratch<Member> members;
      while (id < first_group_ids_ && members.size() < kStep) members.push_back({id++, 0});
      visit(members.span());
    }
  }

  // Takes the members of `from`, whose values have become `ids`, of `count` in all.
  void TakeNumbered(Distinct& from, const uint32_t* ids, uint32_t count, const uint32_t* groups,
                    int threads) {
    if (groups_ == 1) {
      first_group_ids_ = count;
      return;
    }
    from.MoveFirstGroupToBag();
    members_.Take(from.members_, /*changes_words=*/true, threads, [=](Member& member) {
      member = {ids[member.word], groups[member.group]};
    });
  }

  void MoveFirstGroupToBag() {
    ForEachInFirstGroup([&](std::span<const Member> members) { members_.Add(members); });
  }

  const uint64_t* Identify(const Vector& values, Arena& arena) {
    if (!table_ && values.wides == nullptr) {
      return reinterpret_cast<const uint64_t*>(Ordinals(values, type_.storage(), arena).words);
    }
    auto* words = arena.Allocate<uint64_t>(values.size);
    if (table_) {
      std::copy_n(table_->Insert({&values, 1}, arena), values.size, words);
    } else {
      for (uint32_t i = 0; i < values.size; ++i)
        words[i] = static_cast<uint64_t>(values.integer(i));
    }
    return words;
  }

  void Show(std::span<const Member> members, bool with_values, ItemVisitor visit) {
    arena_.Reset();
    const auto size = static_cast<uint32_t>(members.size());
    auto* groups = arena_.Allocate<uint32_t>(size);
    for (uint32_t i = 0; i < size; ++i) groups[i] = members[i].group;
    const Vector args[] = {with_values ? ValuesOf(members) : Vector()};
    visit({args, groups, size, 0, arena_});
  }

  // Undoes Identify.
  Vector ValuesOf(std::span<const Member> members) {
    if (table_) {
      auto* ids = arena_.Allocate<uint32_t>(members.size());
      for (size_t i = 0; i < members.size(); ++i) ids[i] = static_cast<uint32_t>(members[i].word);
      return Gather(table_->column(0), ids, static_cast<uint32_t>(members.size()), arena_);
    }
    ValueStore& values = arena_.NewStore(type_.storage());
    for (const Member member : members) {
      values.AppendOrdinal(type_.range == Range::kUnsigned ? Int128{member.word}
                                                           : static_cast<int64_t>(member.word));
    }
    return values.view();
  }

  std::unique_ptr<Accumulator> inner_;
  bool only_counts_;
  Type type_;
  std::optional<KeyTable> table_;
  uint32_t groups_ = 0;
  // These take what they can of the values that come while there is only one group: words, or else
  // all of the table up to this number.
  WordBitmap first_group_;
  uint32_t first_group_ids_ = 0;
  Buffer<Member> recent_;
  MemberBag members_;
  Arena arena_;
};

}  // namespace

AggregateFunction OnDistinctValues(const AggregateFunction& inner, const Type& argument) {
  RequireComparable(argument);
  return {inner.type, Creating<Distinct>(inner, argument)};
}

}  // namespace pinstripe::query
