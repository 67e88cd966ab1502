#include <algorithm>

#include "query/exec/core/operators.h"

namespace pinstripe::query {
namespace {

// Each record stands for one occurrence of every scope from the input's record down to the list.
class UnnestedBatch final : public MappedBatch {
 public:
  UnnestedBatch(Workspace& workspace, const Field& list, bool keeps_empty, OperatorProfile& profile)
      : MappedBatch(workspace), keeps_empty_(keeps_empty), profile_(profile) {
    for (const Field* scope = &list; !scope->is_root(); scope = &scope->outer_scope())
      chain_.push_back(scope);
    chain_.push_back(&list.relation->root());
    std::reverse(chain_.begin(), chain_.end());
  }

  bool Reset(Batch& input) {
    MappedBatch::Reset(input);
    maps_.assign(chain_.size(), std::nullopt);
    return true;
  }

 private:
  const Field& SourceOf(const Field& field) override {
    return field.lookup != nullptr ? *field.before_unnest : *field.source;
  }
  bool PassesOn(const Field& lookup) override { return lookup.before_unnest != nullptr; }

  // The root stands for no one scope of the input, and the list is the cheapest to count.
  uint32_t DoCount(const Field& scope) override {
    return scope.is_root() ? RecordMap(*chain_.back()).size : MappedBatch::DoCount(scope);
  }

  RowMap RecordMap(const Field& source_scope) override {
    const Charge charge(workspace(), profile_);
    const Field& list = *chain_.back();
    if (!maps_.back()) {
      keeps_empty_ ? MapKeepingEmpty() : void(maps_.back() = RowMap::Of(input().All(list)));
      if (workspace().settings.analyze) profile_.rows += maps_.back()->size;
    }
    std::optional<RowMap>& map =
        maps_[std::find(chain_.begin(), chain_.end(), &source_scope) - chain_.begin()];
    if (!map) {
      const Rows all = input().All(list);
      map = {input().Ancestors(source_scope, list, all), all.size, false};
    }
    return *map;
  }

  // Goes down a level at a time. A row with an empty list stays, with no occurrence of it.
  void MapKeepingEmpty() {
    maps_[0] = RowMap::Of(input().All(*chain_[0]));
    for (size_t level = 1; level < chain_.size(); ++level) {
      const RowMap parents = *maps_[level - 1];
      const RowMap inner = input().Descend(*chain_[level - 1], parents, *chain_[level]);
      const size_t most = size_t{inner.size} + parents.size;
      auto* rows = arena().Allocate<uint32_t>(most);
      auto* from = arena().Allocate<uint32_t>(most);
      uint32_t size = 0;
      for (uint32_t parent = 0; parent < parents.size; ++parent) {
        const uint32_t end = inner.offsets[parent + 1];
        uint32_t next = inner.offsets[parent];
        do {
          from[size] = parent;
          rows[size++] = next < end ? inner.rows()[next] : kNoRow;
        } while (++next < end);
      }
      for (size_t outer = 0; outer < level; ++outer) {
        const uint32_t* to = maps_[outer]->to;
        maps_[outer] = {to != nullptr ? GatherArray(to, from, size, arena()) : from, size, false};
      }
      maps_[level] = {rows, size, false};
    }
  }

  Summary DoSummarize(const Field& field) override {
    const Summary summary = input().Summarize(SourceOf(field));
    const bool each_once = !keeps_empty_ && chain_.back()->Encloses(SourceOf(field));
    return each_once ? summary : summary.Loosened(keeps_empty_);
  }

  std::vector<const Field*> chain_;
  bool keeps_empty_;
  OperatorProfile& profile_;
  std::vector<std::optional<RowMap>> maps_;
};

class Unnest final : public Operator {
 public:
  Unnest(std::unique_ptr<Operator> input, Relation& rows, const Field& list, bool keeps_empty)
      : Operator(rows, std::move(input)), list_(list), keeps_empty_(keeps_empty) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StreamingCursor<UnnestedBatch>>(*input(), workspace, list_,
                                                            keeps_empty_, profile());
  }

 private:
  const Field& list_;
  bool keeps_empty_;
};

}  // namespace

std::unique_ptr<Operator> MakeUnnest(std::unique_ptr<Operator> input, Relation& rows,
                                     const Field& list, bool keeps_empty) {
  return std::make_unique<Unnest>(std::move(input), rows, list, keeps_empty);
}

}  // namespace pinstripe::query
