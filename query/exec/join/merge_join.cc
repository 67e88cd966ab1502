// A join of inputs that ascend by their key. It holds one batch of each on a thread.
//
// A first pass notes the keys that each batch of the build side starts and ends with. Then any
// thread can take any part of the probe side, and knows which build batches to merge it with.
#include <algorithm>

#include "query/exec/join/join_matcher.h"
#include "query/index/key_filter.h"

namespace pinstripe::query {
namespace {

// A batch of the build side that has keys.
struct Stretch {
  size_t part;
  size_t index;
  ValueStore ends;
  // If they are few, as after a selective filter: they skip the pages between them too.
  std::optional<KeyFilter> keys;
};

// The least and the greatest of ascending keys, or nothing if all are NULL.
ValueStore EndsOf(const Vector& keys, Storage storage) {
  uint32_t begin = 0;
  uint32_t end = keys.size;
  while (begin < end && keys.is_null(begin)) ++begin;
  while (begin < end && keys.is_null(end - 1)) --end;
  ValueStore ends(storage);
  if (begin < end) {
    ends.Append(keys, begin);
    ends.Append(keys, end - 1);
  }
  return ends;
}

class MergeJoinCursor final : public Cursor {
 public:
  MergeJoinCursor(Workspace& workspace, Join& join, std::span<const Stretch> stretches)
      : join_(join),
        key_(*join.plan().probe_keys[0]),
        stretches_(stretches),
        matcher_(workspace, join),
        probe_(join.probe().NewCursor(workspace)),
        build_workspace_(workspace.settings),
        build_(join.build().NewCursor(build_workspace_)),
        block_(join.build().relation()),
        no_records_(join.build().relation()) {
    no_records_.Index(join.plan(), 1);
  }

  void Seek(size_t part) override {
    matcher_.Stop();
    left_ = {};
    probe_->Seek(part);
  }

  Batch* Next() override {
    while (true) {
      if (Batch* batch = matcher_.Next()) return batch;
      if (left_.empty()) {
        Batch* probe = probe_->Next();
        if (probe == nullptr) return nullptr;
        TurnTo(*probe);
      } else {
        Load(left_[0]);
        left_ = left_.subspan(1);
        matcher_.Begin(block_, found_.empty() ? nullptr : found_.data(), left_.empty());
      }
    }
  }

 private:
  void TurnTo(Batch& probe) {
    const Charge charge(probe.workspace(), join_.profile());
    const bool ruled_out = probe.workspace().settings.optimizations.skip_by_statistics &&
                           !MayMatch(probe.Summarize(key_));
    if (!ruled_out)
      left_ = Overlapping(EndsOf(JoinSide{.batch = &probe}.Read(key_), key_.type.storage()));
    found_.Assign(left_.size() > 1 ? probe.Count(*key_.scope) : 0, Found::kNothing);
    matcher_.SetProbe(probe);
    if (left_.empty() && join_.plan().keeps_probe()) matcher_.Begin(no_records_);
  }

  bool MayMatch(const Summary& keys) const {
    return std::ranges::any_of(Overlapping(keys), [&](const Stretch& stretch) {
      return !stretch.keys || stretch.keys->MayMatch(keys);
    });
  }

  std::span<const Stretch> Overlapping(const ValueStore& ends) const {
    if (ends.size() == 0) return {};
    return Overlapping(
        key_.type.storage() == Storage::kText
            ? Summary{.low_text = std::string(ends.text(0)), .high_text = std::string(ends.text(1))}
            : Summary{.low = ends.ordinal(0), .high = ends.ordinal(1)});
  }

  std::span<const Stretch> Overlapping(const Summary& keys) const {
    if (!keys.may_have_value) return {};
    const bool is_text = key_.type.storage() == Storage::kText;
    const auto begin =
        std::partition_point(stretches_.begin(), stretches_.end(), [&](const Stretch& stretch) {
          return is_text ? stretch.ends.text(1) < keys.low_text
                         : stretch.ends.ordinal(1) < keys.low;
        });
    return {begin, std::partition_point(begin, stretches_.end(), [&](const Stretch& stretch) {
              return is_text ? !keys.high_text || stretch.ends.text(0) <= *keys.high_text
                             : stretch.ends.ordinal(0) <= keys.high;
            })};
  }

  void Load(const Stretch& stretch) {
    if (loaded_ == &stretch) return;
    const Charge charge(build_workspace_, join_.profile());
    const bool lies_ahead =
        loaded_ != nullptr && loaded_ < &stretch && loaded_->part == stretch.part;
    if (!lies_ahead) build_->Seek(stretch.part);
    for (size_t index = lies_ahead ? loaded_->index + 1 : 0; index < stretch.index; ++index)
      build_->Next();
    block_.records.Clear();
    block_.records.Append(*build_->Next());
    const Field& key = *join_.plan().build_keys[0];
    block_.Index(join_.plan(), IndexSortedKeys(block_.records.values(key), key.type.storage()));
    loaded_ = &stretch;
  }

  Join& join_;
  const Field& key_;
  std::span<const Stretch> stretches_;
  JoinMatcher matcher_;
  std::unique_ptr<Cursor> probe_;
  Workspace build_workspace_;
  std::unique_ptr<Cursor> build_;
  const Stretch* loaded_ = nullptr;
  BuildBlock block_;
  BuildBlock no_records_;
  // Those that the probe batch has yet to meet.
  std::span<const Stretch> left_;
  Buffer<Found> found_;
};

class MergeJoin final : public Join {
 public:
  MergeJoin(std::unique_ptr<Operator> probe, std::unique_ptr<Operator> build, Relation& joined,
            JoinPlan plan)
      : Join(std::move(probe), std::move(build), joined, std::move(plan)) {}

  size_t Start(const Settings& settings) override {
    const Field& key = *plan().build_keys[0];
    Settings uncounted = settings;
    uncounted.analyze = false;
    PartRunner runner(build(), uncounted, build().Start(settings));
    std::vector<std::vector<Stretch>> by_part(runner.parts());
    runner.Run([&](int worker, size_t part) {
      Cursor& cursor = runner.Open(worker, part);
      for (size_t index = 0; Batch* batch = cursor.Next(); ++index) {
        constexpr uint32_t kFewKeys = 512;
        const Vector keys = JoinSide{.batch = batch}.Read(key);
        Stretch stretch{part, index, EndsOf(keys, key.type.storage())};
        if (stretch.ends.size() == 0) continue;
        if (keys.size <= kFewKeys) stretch.keys.emplace(keys, key.type.storage());
        by_part[part].push_back(std::move(stretch));
      }
    });
    stretches_.clear();
    for (std::vector<Stretch>& of_part : by_part)
      std::ranges::move(of_part, std::back_inserter(stretches_));
    return probe().Start(settings);
  }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<MergeJoinCursor>(workspace, *this, stretches_);
  }

 private:
  std::vector<Stretch> stretches_;
};

}  // namespace

std::unique_ptr<Operator> MakeMergeJoin(std::unique_ptr<Operator> probe,
                                        std::unique_ptr<Operator> build, Relation& joined,
                                        JoinPlan plan) {
  return std::make_unique<MergeJoin>(std::move(probe), std::move(build), joined, std::move(plan));
}

}  // namespace pinstripe::query
