#include "query/exec/group/finished_groups.h"

#include "query/exec/spill/batch_codec.h"

namespace pinstripe::query {
namespace {

constexpr size_t kGroupsPerPart = 8192;

size_t PartsFor(size_t groups) { return (groups + kGroupsPerPart - 1) / kGroupsPerPart; }

class GroupCursor final : public Cursor {
 public:
  GroupCursor(const FinishedGroups& all, Workspace& workspace, const Relation& groups)
      : all_(all), batch_(workspace, groups) {}

  void Seek(size_t part) override { part_ = part; }

  Batch* Next() override {
    if (!part_) return nullptr;
    const size_t first_parts = PartsFor(all_.first_groups);
    const bool is_later = *part_ >= first_parts;
    const size_t begin = is_later ? all_.first_groups + (*part_ - first_parts) * kGroupsPerPart
                                  : *part_ * kGroupsPerPart;
    const uint32_t size =
        std::min<size_t>(kGroupsPerPart, (is_later ? all_.size() : all_.first_groups) - begin);
    part_.reset();
    Arena& arena = batch_.arena();
    arena.Reset();
    std::vector<Vector> members;
    for (size_t i = 0; i < all_.columns.size(); ++i) {
      members.push_back(is_later && i < all_.later_keys.size()
                            ? Gather(all_.later_keys[i].view(),
                                     &all_.later_rows[begin - all_.first_groups], size, arena)
                            : Slice(all_.columns[i].view(), begin, size));
    }
    batch_.Assign(members, size);
    return &batch_;
  }

 private:
  const FinishedGroups& all_;
  std::optional<size_t> part_;
  ColumnBatch batch_;
};

}  // namespace

size_t FinishedGroups::size_bytes() const {
  size_t bytes = later_rows.span().size_bytes();
  for (const auto* stores : {&columns, &later_keys}) {
    for (const ValueStore& store : *stores) bytes += SizeBytes(store.view());
  }
  return bytes;
}

size_t FinishedGroups::parts() const {
  return PartsFor(first_groups) + PartsFor(later_rows.size());
}

std::unique_ptr<Cursor> FinishedGroups::NewCursor(Workspace& workspace,
                                                  const Relation& groups) const {
  return std::make_unique<GroupCursor>(*this, workspace, groups);
}

}  // namespace pinstripe::query
