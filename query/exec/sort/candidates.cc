#include "query/exec/sort/candidates.h"

#include <algorithm>
#include <numeric>

#include "base/hash.h"
#include "query/functions/comparison.h"

namespace pinstripe::query {
namespace {

Buffer<uint32_t> FirstOf(uint64_t count) {
  Buffer<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

uint32_t Candidates::Add(Batch& batch, uint64_t& position, uint64_t room) {
  if (cutoff_ && RulesOut(batch.Summarize(*keys_[0].field))) return 0;
  const Rows all = batch.All(buffer_.layout.relation.root());
  Rows rows = all;
  Buffer<uint32_t> best;
  if (cutoff_) rows = BeforeCutoff(batch, all, position);
  if (rows.size > (keys_.empty() ? room : wanted_)) {
    best = keys_.empty() ? FirstOf(room) : BestOf(batch, rows);
    rows = Compose(rows, {best.data(), static_cast<uint32_t>(best.size())}, workspace_.arena);
  }
  uint64_t* positions = buffer_.positions.Extend(rows.size);
  for (uint32_t i = 0; i < rows.size; ++i) positions[i] = position + rows[i];
  position += all.size;
  if (rows.size == 0) return 0;
  buffer_.Append(batch, rows);
  if (!keys_.empty() && buffer_.store.size() >= (cutoff_ ? 2 * wanted_ : wanted_)) Compact();
  return rows.size;
}

Buffer<uint32_t> Candidates::BestOf(Batch& batch, Rows rows) const {
  RowOrder order(buffer_.layout.KeysAt(batch, rows), nullptr, rows.size);
  order.KeepFirst(wanted_);
  Buffer<uint32_t> best = order.Rows();
  std::sort(best.begin(), best.end());
  return best;
}

void Candidates::Compact() {
  buffer_.Sort(workspace_.settings, 1, wanted_);
  const Field& key = *keys_[0].field;
  cutoff_ = {ValueStore(key.type.storage()), buffer_.positions.back()};
  cutoff_->first_key.Append(buffer_.store.values(key), buffer_.store.size() - 1);
}

void Candidates::AdoptCutoff(const Candidates& other) {
  if (!other.cutoff_) return;
  cutoff_ = {ValueStore(keys_[0].field->type.storage()), other.cutoff_->position};
  cutoff_->first_key.Append(other.cutoff_->first_key.view());
}

bool Candidates::RulesOut(const Summary& summary) const {
  if (!cutoff_) return false;
  const auto& [field, order] = keys_[0];
  const ValueStore& last = cutoff_->first_key;
  if (!workspace_.settings.optimizations.skip_by_statistics || last.is_null(0)) return false;
  if (summary.may_be_null && order.nulls_first) return false;
  if (field->type.storage() == Storage::kText) {
    const std::string_view text = last.text(0);
    return order.descending ? summary.high_text && *summary.high_text < text
                            : summary.low_text > text;
  }
  return order.descending ? summary.high < last.ordinal(0) : summary.low > last.ordinal(0);
}

// The rows whose first key does not already put them after the last record that is wanted.
Rows Candidates::BeforeCutoff(Batch& batch, Rows all, uint64_t position) const {
  const auto [field, order] = keys_[0];
  const Storage storage = field->type.storage();
  const Vector values = batch.Read(*field, all);
  const Vector last = cutoff_->first_key.view();
  const int ties_lose = keys_.size() == 1 && position > cutoff_->position;
  if (storage != Storage::kText && !last.is_null(0) && !order.nulls_first) {
    const Int128 ordinal = last.ordinal(0, storage);
    const OrdinalRange range = order.descending ? OrdinalRange{.low = ordinal + ties_lose}
                                                : OrdinalRange{.high = ordinal - ties_lose};
    return WithoutNulls(SelectInRange(values, storage, range, workspace_.arena), values.valid,
                        workspace_.arena);
  }
  if (storage == Storage::kText && !last.is_null(0) && values.valid == nullptr) {
    // The first bytes rule out most rows.
    const uint64_t flip = order.descending ? ~uint64_t{0} : 0;
    const auto lead = [=](PaddedView text) { return __builtin_bswap64(Prefix(text).low) ^ flip; };
    return RowsWhere(all.size, workspace_.arena,
                     [&, order = order, most = lead(last.text(0))](size_t i) {
                       return lead(values.text(i)) <= most &&
                              CompareInOrder(storage, order, values, i, last, 0) <= -ties_lose;
                     });
  }
  return RowsWhere(all.size, workspace_.arena, [&, order = order](size_t i) {
    return CompareInOrder(storage, order, values, i, last, 0) <= -ties_lose;
  });
}

}  // namespace pinstripe::query
