#include "query/exec/scan/page_batch.h"

#include <algorithm>

#include "assembler/state_machine.h"
#include "format/pages/value_block.h"
#include "query/exec/scan/stored_summary.h"
#include "query/runtime/failure.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Picking values out of a page beats decoding it whole once fewer than one in this many are wanted.
// On bit-packed numbers and codes it takes 0.8 to 0.9 of the time at one in 4, and half at one
// in 8.
constexpr uint32_t kValuesPerPick = 4;

const Column& SecondsOf(const Column& time) { return *time.Child(1); }
const Column& NanosOf(const Column& time) { return *time.Child(2); }

// So it is with a bool whose false is not stored: its shape says it all.
bool IsOnlyTrue(ValueKind kind, const Statistics& statistics) {
  return kind == ValueKind::kUnsigned && statistics.min == 1 && statistics.max == 1;
}

}  // namespace

bool PageBatch::ColumnState::MayHold(const KeyFilter& keys) {
  if (has_defaults && keys.has_default()) return true;
  std::vector<bool>& pages = pages_with_keys[keys.id()];
  if (pages.empty()) pages = Unwrap(reader->PagesThatMayHold(keys.sought()));
  return pages[page];
}

void PageBatch::LeavePage() {
  if (workspace().settings.analyze) {
    if (decoded_) {
      ++counts_.pages_read;
      counts_.trace->NoteFate(PageNumber(), PageTrace::Fate::kRead);
    } else if (part_ != nullptr && workspace().answered_from_statistics) {
      ++counts_.pages_answered;
      counts_.trace->NoteFate(PageNumber(), PageTrace::Fate::kAnswered);
    }
  }
  decoded_ = workspace().answered_from_statistics = false;
  for (ColumnState* state : in_envelopes_) Close(*state);
  in_envelopes_.clear();
}

void PageBatch::Close(ColumnState& state) {
  if (workspace().settings.analyze && state.reader) {
    counts_.bytes_read +=
        state.reader->bytes_read() + (state.stripes_open ? state.stripes.bytes_read() : 0);
  }
  state.reader.reset();
  state.stripes_open = false;
  state.vectors.ForgetDictionary();
  state.pages_with_keys.clear();
}

void PageBatch::LeaveRowGroup() {
  LeavePage();
  for (auto& [column, state] : columns_) Close(state);
  if (workspace().settings.analyze) counts_.row_groups_opened += pages_.is_open();
}

void PageBatch::OpenPart(size_t part) {
  LeaveRowGroup();
  part_ = &source_.table().parts()[part];
  page_ = 0;
  pages_.OpenPart(part);
}

size_t PageBatch::PageNumber() const {
  return counts_.trace->PageNumber(part_ - source_.table().parts().data(), page_);
}

void PageBatch::WillDecode(const Column& column) {
  decoded_ = true;
  pages_.WillDecode();
  if (workspace().settings.analyze) counts_.trace->NoteDecoded(PageNumber(), column);
}

void PageBatch::WillAssemble(const Column& column) {
  decoded_ = true;
  if (workspace().settings.analyze) counts_.trace->NoteAssembled(PageNumber(), column);
}

void PageBatch::TurnTo(size_t page) {
  LeavePage();
  Forget();
  arena().Reset();
  pages_.TurnTo(page);
  page_ = page;
  ++page_serial_;
  if (workspace().settings.analyze) profile_.rows += part_->pages[page].record_count;
}

PageBatch::ColumnState& PageBatch::StateOf(const Column& column) {
  ColumnState& state = columns_[&column];
  if (!state.reader) {
    const Charge charge(workspace(), profile_);
    state.reader = Unwrap(ColumnReader::Open(pages_.RowGroupOf(column), column));
    if (column.envelope() != nullptr) {
      in_envelopes_.push_back(&state);
      for (const Column* inner = &column; inner->envelope() != nullptr;)
        WillAssemble(*(inner = inner->envelope()->parent()));
    }
  }
  if (std::exchange(state.page_serial, page_serial_) != page_serial_) {
    state.offsets.reset();
    state.values.reset();
  }
  return state;
}

uint32_t PageBatch::CountOf(const Column& column) {
  if (column.parent() == nullptr) return part_->pages[page_].record_count;
  return StateOf(column).reader->count(page_);
}

// Offsets to the occurrences of `column` from those of the nearest repeated column above it, or of
// the record. Null if each of those has exactly one.
const uint32_t* PageBatch::OffsetsOf(const Column& column) {
  ColumnState& state = StateOf(column);
  if (state.offsets) return *state.offsets;
  const Column& parent = *column.parent();
  const Column* scope = &parent;
  while (scope->parent() != nullptr && !scope->repeated()) scope = scope->parent();
  const uint32_t scope_count = CountOf(*scope);
  if (CountOf(column) == 0) return state.offsets.emplace(arena().Zeros(scope_count + size_t{1}));

  const uint32_t* offsets = scope != &parent ? OffsetsOf(parent) : nullptr;
  if (column.repeated() || CountOf(column) != CountOf(parent)) {
    Buffer<uint32_t>& own = arena().NewValueBuffers().offsets;
    WillDecode(column);
    Check(state.reader->ReadShape(page_, CountOf(parent), ShapeForm::kOffsets, own));
    offsets = GatherArray(own.data(), offsets, scope_count + 1, arena());
  }
  return state.offsets.emplace(offsets);
}

const uint32_t* PageBatch::DoOffsets(const Field& scope) {
  const Charge charge(workspace(), profile_);
  return OffsetsOf(*scope.column);
}

// Whether `column` occurs at each of `rows` of its scope. Null if it does at all.
const uint8_t* PageBatch::PresenceOf(const Column& column, Rows rows) {
  const uint32_t* offsets =
      column.repeated() || column.parent() == nullptr ? nullptr : OffsetsOf(column);
  if (offsets == nullptr) return nullptr;
  auto* __restrict present = arena().Allocate<uint8_t>(rows.size);
  if (rows.positions == nullptr) {
    for (size_t i = 0; i < rows.size; ++i)
      present[i] = static_cast<uint8_t>(offsets[i + 1] - offsets[i]);
  } else {
    for (size_t i = 0; i < rows.size; ++i) {
      present[i] =
          static_cast<uint8_t>(offsets[rows.positions[i] + size_t{1}] - offsets[rows.positions[i]]);
    }
  }
  return present;
}

Vector PageBatch::DoRead(const Field& field, Rows rows) {
  const Charge charge(workspace(), profile_);
  if (source_.IsFolderKey(field, part_->file))
    return Repeat(source_.PartitionValue(field, part_->file), rows.size, arena());
  const Column& column = *field.column;
  if (field.type.is_time())
    return TimesOf(ReadColumn(SecondsOf(column), rows), ReadColumn(NanosOf(column), rows), arena());
  if (column.message_type() == nullptr || field.type.kind == Kind::kMessage)
    return ReadColumn(column, rows);
  Vector present = Repeat(Vector::OfWords(arena().Filled<int64_t>(1, 1), 1), rows.size, arena());
  present.valid = PresenceOf(column, rows);
  present.constant = present.valid == nullptr;
  return present;
}

const uint8_t* PageBatch::DoReadValidity(const Field& field, Rows rows) {
  if (source_.IsFolderKey(field, part_->file)) return DoRead(field, rows).valid;
  const Charge charge(workspace(), profile_);
  return PresenceOf(field.column->absent_is_default() ? *field.column->parent() : *field.column,
                    rows);
}

std::optional<Runs> PageBatch::DoRunsOf(const Field& field) {
  // Shorter runs do not repay spreading a result over their rows.
  constexpr uint32_t kLeastMeanRun = 16;
  if (source_.IsFolderKey(field, part_->file)) return std::nullopt;
  const Charge charge(workspace(), profile_);
  const Column& column = *field.column;
  const uint32_t count = CountOf(column);
  if (column.message_type() != nullptr || count < kLeastMeanRun ||
      count != CountOf(*field.scope->column))
    return std::nullopt;
  const bool coded = Stored(column, Rows::All(count)).dictionary != 0;
  Buffer<uint32_t>& offsets = arena().NewValueBuffers().offsets;
  PeekValueRuns(StateOf(column).block, count, offsets);
  if (offsets.empty() || offsets.size() - 1 > count / kLeastMeanRun) return std::nullopt;
  if (workspace().settings.analyze) ++counts_.read_as_runs;
  return Runs{offsets.data(), static_cast<uint32_t>(offsets.size() - 1), coded};
}

Vector PageBatch::DoReadToTheSecond(const Field& field, Rows rows) {
  if (source_.IsFolderKey(field, part_->file)) return DoRead(field, rows);
  const Charge charge(workspace(), profile_);
  // Nanoseconds that are out of their range carry into the seconds.
  const Statistics& nanos = StateOf(NanosOf(*field.column)).reader->statistics(page_);
  if (nanos.count > 0 && std::max<uint64_t>(nanos.min, nanos.max) >= kSecond)
    return DoRead(field, rows);
  const Vector zeros =
      Repeat(Vector::OfWords(arena().Filled<int64_t>(1, 0), 1), rows.size, arena());
  return TimesOf(ReadColumn(SecondsOf(*field.column), rows), zeros, arena());
}

// All values of a column of numbers whose default, which is not stored, is rare.
std::optional<Vector> PageBatch::ReadAroundGaps(const Column& column, uint32_t size) {
  constexpr uint32_t kValuesPerGap = 128;
  const uint32_t count = CountOf(column);
  if (!column.absent_is_default() || column.kind() == ValueKind::kBytes || count == size ||
      size - count > size / kValuesPerGap)
    return std::nullopt;
  Vector values = Stored(column, Rows::All(count));
  if (values.codes != nullptr || values.words == nullptr) return std::nullopt;
  values.words = WithZerosInGaps(values.words, OffsetsOf(column), size, arena());
  values.size = values.entries = size;
  values.valid = PresenceOf(*column.parent(), Rows::All(size));
  return values;
}

Vector PageBatch::ReadColumn(const Column& column, Rows rows) {
  if (rows.positions == nullptr) {
    if (const std::optional<Vector> values = ReadAroundGaps(column, rows.size)) return *values;
  }
  const uint8_t* present = PresenceOf(column, rows);
  if (present == nullptr) return Stored(column, rows);
  const uint32_t count = CountOf(column);
  if (column.absent_is_default() && count > 0 &&
      IsOnlyTrue(column.kind(), StateOf(column).reader->statistics(page_))) {
    auto* flags = arena().Allocate<int64_t>(rows.size);
    std::copy_n(present, rows.size, flags);
    return {.size = rows.size,
            .valid = PresenceOf(*column.parent(), rows),
            .entries = rows.size,
            .words = flags,
            .low = 0,
            .high = 1};
  }
  const uint32_t* index = GatherArray(OffsetsOf(column), rows.positions, rows.size, arena());
  Rows wanted = Rows::All(count);
  if (rows.positions != nullptr &&
      (column.message_type() != nullptr || rows.size < count / kValuesPerPick)) {
    auto* __restrict positions = arena().Allocate<uint32_t>(rows.size);
    auto* __restrict ranks = arena().Allocate<uint32_t>(rows.size);
    uint32_t found = 0;
    for (uint32_t i = 0; i < rows.size; ++i) {
      positions[found] = index[i];
      ranks[i] = found;
      found += present[i];
    }
    wanted = {found == count ? nullptr : positions, found};
    index = ranks;
  }
  Vector values = wanted.size == 0
                      ? AllNull(rows.size, arena())
                      : WithDefaults(Stored(column, wanted), index, present, rows.size, arena());
  values.valid = column.absent_is_default() ? PresenceOf(*column.parent(), rows) : present;
  values.constant &= values.valid == nullptr;
  return values;
}

// The values of some of the occurrences that `column` stores.
Vector PageBatch::Stored(const Column& column, Rows occurrences) {
  ColumnState& state = StateOf(column);
  WillDecode(column);
  if (column.kind() == ValueKind::kNone) return Assembled(column, occurrences);
  if (!state.values) {
    const uint32_t count = CountOf(column);
    const bool picks = occurrences.size < count / kValuesPerPick &&
                       workspace().settings.optimizations.late_materialization;
    if (workspace().settings.analyze)
      ++(picks ? counts_.decoded_at_positions : counts_.decoded_whole);
    if (picks) return Decode(column, occurrences);
    state.values = Decode(column, Rows::All(count));
  }
  return Gather(*state.values, occurrences, arena());
}

Vector PageBatch::Decode(const Column& column, Rows occurrences) {
  ColumnState& state = StateOf(column);
  ColumnReader& reader = *state.reader;
  ValueBuffers& buffers = arena().NewValueBuffers();
  const uint32_t size = occurrences.size;
  const Values stored =
      Unwrap(occurrences.positions == nullptr
                 ? reader.ReadValues(page_, buffers)
                 : reader.ReadValuesAt(page_, {occurrences.positions, size}, buffers));
  if (occurrences.positions == nullptr) state.block = buffers.stored.view();
  return state.vectors.Of(column.kind(), stored, size, reader.statistics(page_), buffers, arena());
}

Vector PageBatch::Assembled(const Column& column, Rows occurrences) {
  ColumnState& state = StateOf(column);
  WillAssemble(column);
  if (!std::exchange(state.stripes_open, true)) {
    Projection chosen;
    if (column.parent() == nullptr) {
      chosen = source_.PackedColumns();
    } else {
      chosen.Add(column);
    }
    Check(state.stripes.Open(pages_.RowGroupOf(column), chosen, column));
  }
  const Stripe stripe = Unwrap(state.stripes.Read(page_));
  Buffer<char>& delimited = arena().NewValueBuffers().text;
  delimited.Reset(0);
  occurrences.positions == nullptr
      ? Assemble(stripe, delimited)
      : Assemble(stripe, {occurrences.positions, occurrences.size}, delimited);
  ValueStore& messages = arena().NewStore(Storage::kText);
  for (PaddedView rest = delimited.view(); !rest.empty();) messages.AppendText(TakeRecord(rest));
  return messages.view();
}

Summary PageBatch::SummarizePartitionKey(const Field& key) {
  const Vector value = source_.PartitionValue(key, part_->file);
  if (value.is_null(0)) return {.may_have_value = false, .bounds_are_values = true, .count = 0};
  Summary summary{
      .may_be_null = false, .bounds_are_values = true, .count = part_->pages[page_].record_count};
  if (key.type.storage() == Storage::kText) {
    summary.high_text = summary.low_text = value.text(0);
  } else {
    summary.low = summary.high = value.integer(0);
  }
  return summary;
}

Summary PageBatch::DoSummarize(const Field& field) {
  if (source_.IsFolderKey(field, part_->file)) return SummarizePartitionKey(field);
  const Column& column = *field.column;
  // It would have to be decoded to be known.
  if (column.envelope() != nullptr) return {};
  const uint64_t rows = CountOf(*field.scope->column);
  if (column.message_type() == nullptr) return SummarizeColumn(column, rows);
  const uint64_t count = CountOf(column);
  Summary summary{.may_be_null = count < rows, .may_have_value = count != 0, .count = count};
  if (field.type.is_time() && count > 0) {
    const Summary seconds = SummarizeColumn(SecondsOf(column), rows);
    const Summary nanos = SummarizeColumn(NanosOf(column), rows);
    summary.low = std::clamp(seconds.low * kSecond + nanos.low, field.type.min(), field.type.max());
    summary.high =
        std::clamp(seconds.high * kSecond + nanos.high, field.type.min(), field.type.max());
  }
  return summary;
}

Summary PageBatch::SummarizeColumn(const Column& column, uint64_t rows) {
  ColumnState& state = StateOf(column);
  const Statistics& stored = state.reader->statistics(page_);
  const ValueKind kind = column.kind();
  const uint64_t count = column.absent_is_default() ? CountOf(*column.parent()) : stored.count;
  Summary summary = SummaryOfStored(kind, stored, count, rows);
  state.page = page_;
  state.has_defaults = stored.count < count;
  if (count > 0 && kind != ValueKind::kFloat && kind != ValueKind::kDouble) summary.index = &state;
  return summary;
}

}  // namespace pinstripe::query
