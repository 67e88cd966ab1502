// What operators hand to each other.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "query/expr/relation.h"
#include "query/runtime/settings.h"
#include "query/values/summary.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// What an operator did, summed over all threads.
struct OperatorProfile {
  std::atomic<uint64_t> rows = 0;
  std::atomic<int64_t> nanoseconds = 0;
};

// What the operators of a runner share on one thread.
struct Workspace {
  explicit Workspace(const Settings& of_query) : settings(of_query) {}

  const Settings& settings;
  // The first operator resets it before each batch.
  Arena arena;
  // Set by an operator that has used the statistics of the batch instead of its values.
  bool answered_from_statistics = false;
  OperatorProfile* charged = nullptr;
  std::chrono::steady_clock::time_point charged_since;
};

// While it lives, time is charged to `profile`, except that which an inner Charge takes.
class Charge {
 public:
  Charge(Workspace& workspace, OperatorProfile& profile)
      : workspace_(workspace), outer_(workspace.charged) {
    if (workspace.settings.analyze) Switch(&profile);
  }
  ~Charge() {
    if (workspace_.settings.analyze) Switch(outer_);
  }

 private:
  void Switch(OperatorProfile* to);

  Workspace& workspace_;
  OperatorProfile* outer_;
};

// For each occurrence of a scope, the occurrence of another that it stands for.
struct RowMap {
  static RowMap Of(Rows rows, const uint32_t* offsets = nullptr) {
    return {rows.positions, rows.size, true, offsets};
  }
  // Only if it is `ascending`.
  Rows rows() const { return {to, size}; }

  const uint32_t* to = nullptr;  // Null maps each to itself. May hold kNoRow.
  uint32_t size = 0;
  bool ascending = true;  // Strictly, and without kNoRow.
  // If the scope is repeated, its Batch::Offsets.
  const uint32_t* offsets = nullptr;
};

// Stretches of occurrences that each hold one value, from offsets[i] up to offsets[i + 1].
struct Runs {
  Rows firsts() const { return {offsets, count}; }

  const uint32_t* offsets = nullptr;
  uint32_t count = 0;
  // Whether the values are codes into a dictionary.
  bool coded = false;
};

class Evaluator;

// Some whole records of a relation. Nothing is decoded or computed until it is asked for, and then
// only at the rows that are asked for. What it returns is valid until the next batch.
class Batch {
 public:
  explicit Batch(Workspace& workspace);
  virtual ~Batch();

  // How often `scope` occurs.
  uint32_t Count(const Field& scope);
  Rows All(const Field& scope) { return Rows::All(Count(scope)); }
  // Occurrence i of the outer scope holds those of `scope` from offsets[i] up to offsets[i + 1].
  const uint32_t* Offsets(const Field& scope);
  // The values of `field` at some occurrences of its scope.
  Vector Read(const Field& field, Rows rows);
  // Vector::valid of those values, which it may spare decoding.
  const uint8_t* ReadValidity(const Field& field, Rows rows) {
    return field.lookup == nullptr && rows.size > 0 ? DoReadValidity(field, rows)
                                                    : Read(field, rows).valid;
  }
  // The same for a timestamp, but it may be rounded down to the second.
  Vector ReadToTheSecond(const Field& field, Rows rows) {
    return field.lookup == nullptr && rows.size > 0 ? DoReadToTheSecond(field, rows)
                                                    : Read(field, rows);
  }
  // The runs of `field`, if it is stored as long ones. It may read all the values.
  std::optional<Runs> RunsOf(const Field& field) {
    return field.lookup == nullptr ? DoRunsOf(field) : std::nullopt;
  }
  // What is known without decoding anything.
  Summary Summarize(const Field& field);

  // Offsets from `outer` straight to `inner`, which is at any depth below it.
  const uint32_t* OffsetsBetween(const Field& outer, const Field& inner);
  // For each of `rows` of `inner`, the occurrence of `outer` that holds it.
  const uint32_t* Ancestors(const Field& outer, const Field& inner, Rows rows);
  // The occurrences of `inner` within those of `outer` that `parents` maps to.
  RowMap Descend(const Field& outer, const RowMap& parents, const Field& inner);
  // The values of `field` at map.to[row] for each of `rows`.
  Vector ReadThrough(const Field& field, const RowMap& map, Rows rows);

  Evaluator& evaluator() { return *evaluator_; }
  Workspace& workspace() { return workspace_; }
  Arena& arena() { return workspace_.arena; }

 protected:
  // Call it on turning to other records.
  void Forget();

  // As above. They are not asked about lookups, unless PassesOn says so.
  virtual uint32_t DoCount(const Field& scope) = 0;
  virtual const uint32_t* DoOffsets(const Field& scope) = 0;
  virtual Vector DoRead(const Field& field, Rows rows) = 0;
  virtual const uint8_t* DoReadValidity(const Field& field, Rows rows) {
    return DoRead(field, rows).valid;
  }
  virtual Vector DoReadToTheSecond(const Field& field, Rows rows) { return DoRead(field, rows); }
  virtual std::optional<Runs> DoRunsOf(const Field& /*field*/) { return std::nullopt; }
  virtual Summary DoSummarize(const Field& /*field*/) { return {}; }
  virtual bool PassesOn(const Field& /*lookup*/) { return false; }

 private:
  bool LooksUp(const Field& field) { return field.lookup != nullptr && !PassesOn(*field.lookup); }
  RowMap LookupMap(const Field& field);

  Workspace& workspace_;
  std::unique_ptr<Evaluator> evaluator_;
  absl::flat_hash_map<const Field*, RowMap> lookup_maps_;
  absl::flat_hash_map<std::pair<const Field*, const Field*>, const uint32_t*> offsets_;
  absl::flat_hash_map<std::pair<const Field*, const Field*>, const uint32_t*> ancestors_;
};

// The runs of `offsets` that `parents` maps to, one after another.
RowMap ExpandRuns(const uint32_t* offsets, const RowMap& parents, Arena& arena);

// Rows that may repeat or be missing, as distinct rows and an index into them.
struct DistinctRows {
  // `count` is that of their scope.
  DistinctRows(const uint32_t* rows, uint32_t size, uint32_t count, Arena& arena);
  // From values at `distinct` to values at the rows that were given.
  Vector Spread(const Vector& values, Arena& arena) const;

  Rows distinct;
  const uint32_t* index;
  uint32_t size;
  bool has_gaps = false;
};

// Some records of another batch, in any order and any number of times.
class MappedBatch : public Batch {
 public:
  using Batch::Batch;
  void Reset(Batch& input, const RowMap& records);

 protected:
  void Reset(Batch& input);
  Batch& input() { return *input_; }
  // Maps the occurrences of `field`'s scope to those of its source's.
  RowMap MapOf(const Field& field);

  // The field of the input that `field` stands for.
  virtual const Field& SourceOf(const Field& field) { return field; }
  // MapOf, for a field of the record.
  virtual RowMap RecordMap(const Field& /*source_scope*/) { return records_; }
  // MapOf, for a repeated field.
  virtual RowMap InnerMap(const Field& scope);

  uint32_t DoCount(const Field& scope) override { return MapOf(scope).size; }
  const uint32_t* DoOffsets(const Field& scope) override { return MapOf(scope).offsets; }
  Vector DoRead(const Field& field, Rows rows) override;

 private:
  Batch* input_ = nullptr;
  RowMap records_;
  absl::flat_hash_map<const Field*, RowMap> maps_;
};

}  // namespace pinstripe::query
