// Each message of a block gets a slot with room to spare, and its fields are added to the slots a
// column after another. Inner messages get slots of their own first. Repeated values, and more
// messages than a block holds, are first written end to end, and added as one run of bytes.
#include "assembler/sweep.h"

#include <algorithm>
#include <forward_list>

#include "assembler/value_writers.h"
#include "base/scratch.h"

namespace pinstripe {
namespace {

// Messages and runs are mostly longer than strings.
constexpr size_t kSureBytes = 64;

struct OccurrenceRange {
  size_t size() const { return end - begin; }

  size_t begin;
  size_t end;
};

// Calls `use` with a function from a field's occurrences to their parents.
template <typename Use>
void WithParents(const State& field, Use use) {
  if (field.parents == nullptr) return use([](size_t i) { return i; });
  use([parents = field.parents](size_t i) { return parents[i]; });
}

// Takes the field's next occurrences, which are those within `messages`.
OccurrenceRange TakeOccurrences(State& field, OccurrenceRange messages) {
  if (field.parents == nullptr) return messages;
  // Doubling steps stay near the cursor, where memory is about to be read in any case.
  const uint32_t* const parents = field.parents;
  const size_t count = field.stripe->count;
  size_t below = field.cursor;
  size_t step = 16;
  for (; below + step < count && parents[below + step] < messages.end; step *= 2) below += step;
  const uint32_t* const end =
      std::lower_bound(parents + below, parents + std::min(below + step, count), messages.end);
  const size_t begin = std::exchange(field.cursor, end - parents);
  return {begin, field.cursor};
}

// So many occurrences of a message, with all that is in them, stay in the nearer caches; but a wide
// message needs more, to repay a visit to each of its fields.
size_t BlockSize(const State& message) {
  constexpr size_t kValues = 4 << 10;
  constexpr size_t kLeastValuesPerField = 64;
  const size_t count = message.stripe->count;
  return 1 + std::max(kValues, kLeastValuesPerField * message.fields_inside) * count /
                 (count + message.occurrences_inside);
}

template <typename Writer>
size_t MaxSize(TagWriter tag, Writer writer, OccurrenceRange occurrences) {
  size_t size = tag.size * occurrences.size();
  for (size_t i = occurrences.begin; i < occurrences.end; ++i) size += writer.MaxSize(i);
  return size;
}

// The bytes of some fields: one run for each field and each parent that has it.
class FieldRuns {
 public:
  FieldRuns() { runs_.push_back({0, 0}); }
  size_t size() const { return runs_.size(); }

  // The occurrences of a parent may be spread over several calls.
  template <typename Writer, typename Parents>
  [[gnu::noinline]] void Add(TagWriter tag, Writer writer, Parents parent_of,
                             OccurrenceRange occurrences) {
    char* out = text_.Extend(MaxSize(tag, writer, occurrences));
    const char* const text = text_.data();
    Run* run = runs_.Extend(occurrences.size());
#pragma GCC unroll 2
    for (size_t i = occurrences.begin; i < occurrences.end; ++i) {
      const size_t parent = parent_of(i);
      const bool is_last = parent_of(i + 1) != parent;
      out = writer.Write(i, tag.Write(out));
      *run = {parent, static_cast<size_t>(out - text)};
      run += is_last ? 1 : 0;
    }
    text_.resize(out - text);
    runs_.resize(run - runs_.data());
  }

  auto parents() const {
    return [runs = runs_.data()](size_t i) { return runs[i].parent; };
  }
  auto source() const {
    return [runs = runs_.data(), text = text_.start()](size_t i) {
      return PaddedView(text + runs[i - 1].end, runs[i].end - runs[i - 1].end);
    };
  }

 private:
  struct Run {
    size_t parent;
    size_t end;
  };

  Scratch<Run> runs_;
  Scratch<char> text_;
};

// A block of one message's occurrences, written without tags or lengths.
class FixedSlots {
 public:
  FixedSlots(State* first_field, OccurrenceRange messages);

  auto source() const {
    return [begins = begins_.data(), ends = ends_.data(), first = first_,
            text = text_.start()](size_t i) {
      return PaddedView(text.At(begins[i - first]), ends[i - first] - begins[i - first]);
    };
  }

  // Calls `use` with a writer of these messages that copies little more than most of them take.
  template <typename Use>
  void WithWriter(const State& field, Use use) const {
    if (field.form == Form::kDelimited && mean_size_ <= 20)
      return use(DelimitedWriter<decltype(source()), 16>{source()});
    if (field.form == Form::kDelimited && mean_size_ <= 44)
      return use(DelimitedWriter<decltype(source()), 32>{source()});
    WithBytesWriter<kSureBytes>(field, source(), use);
  }

 private:
  // What a field adds to the slots: its values, its messages, or runs.
  struct Addition {
    const State* field;
    OccurrenceRange range;
    const FixedSlots* messages = nullptr;
    bool is_runs = false;
  };

  static void AddRuns(State& field, OccurrenceRange occurrences, FieldRuns& runs);
  template <typename Use>
  static void Visit(const Addition& addition, const FieldRuns& runs, Use use);
  void MakeRoom(std::span<const Addition> additions, const FieldRuns& runs, size_t count);

  template <typename Writer, typename Parents>
  [[gnu::noinline]] void Add(TagWriter tag, Writer writer, Parents parent_of,
                             OccurrenceRange range) {
    char** const ends = ends_.data();
    const size_t first = first_;
#pragma GCC unroll 2
    for (size_t i = range.begin; i < range.end; ++i) {
      char*& end = ends[parent_of(i) - first];
      end = writer.Write(i, tag.Write(end));
    }
  }

  // The same where a parent has many. Reading back the end that was just stored would make each
  // occurrence wait for the one before.
  template <typename Writer>
  [[gnu::noinline]] void AddMany(TagWriter tag, Writer writer, const uint32_t* parents,
                                 OccurrenceRange range) {
    Scratch<char*> earlier_ends;
    earlier_ends.Append(ends_);
    char* const* const earlier = earlier_ends.data();
    char** const ends = ends_.data();
    const size_t first = first_;
    char* out = nullptr;
    size_t last = ~size_t{0};
    for (size_t i = range.begin; i < range.end; ++i) {
      const size_t slot = parents[i] - first;
      char* const own = Opaque(earlier[slot]);
      out = Opaque(slot == std::exchange(last, slot) ? out : own);
      ends[slot] = out = writer.Write(i, tag.Write(out));
    }
  }

  size_t first_;
  size_t mean_size_ = 0;  // An upper bound.
  Scratch<char*> begins_;
  Scratch<char*> ends_;
  Scratch<char> text_;
};

// Calls `use` with each block of the occurrences of `message`, and the source of their bytes.
template <typename Use>
void ForEachBlock(const State& message, OccurrenceRange occurrences, Use use) {
  const size_t block_size = BlockSize(message);
  for (size_t begin = occurrences.begin; begin < occurrences.end; begin += block_size) {
    const OccurrenceRange block = {begin, std::min(begin + block_size, occurrences.end)};
    use(block, FixedSlots(message.inside, block).source());
  }
}

FixedSlots::FixedSlots(State* first_field, OccurrenceRange messages) : first_(messages.begin) {
  FieldRuns runs;
  std::forward_list<FixedSlots> inner;
  Scratch<Addition> additions;
  for (State* field = first_field; !field->ends_fields(); field = field->next) {
    const OccurrenceRange occurrences = TakeOccurrences(*field, messages);
    if (occurrences.size() == 0) continue;
    const bool repeats = field->parents != nullptr && field->stripe->column->repeated();
    if (field->step == Step::kOpen && occurrences.size() <= 4 * BlockSize(*field)) {
      additions.push_back({field, occurrences, &inner.emplace_front(field->inside, occurrences)});
    } else if (field->step == Step::kValues && !repeats) {
      additions.push_back({field, occurrences});
    } else {
      const size_t first_run = runs.size();
      AddRuns(*field, occurrences, runs);
      additions.push_back({field, {first_run, runs.size()}, nullptr, true});
    }
  }
  MakeRoom(additions, runs, messages.size());
  for (const Addition& addition : additions) {
    const State& field = *addition.field;
    if (addition.messages != nullptr && addition.range.size() > messages.size()) {
      addition.messages->WithWriter(field, [&](auto writer) {
        AddMany(TagWriter::Of(field), writer, field.parents, addition.range);
      });
      continue;
    }
    Visit(addition, runs, [&](TagWriter tag, auto writer, auto parent_of) {
      Add(tag, writer, parent_of, addition.range);
    });
  }
}

void FixedSlots::AddRuns(State& field, OccurrenceRange occurrences, FieldRuns& runs) {
  const TagWriter tag = field.step == Step::kPackedValues ? TagWriter() : TagWriter::Of(field);
  const auto adder = [&](OccurrenceRange range) {
    return [&, range](auto writer) {
      WithParents(field, [&](auto parent_of) { runs.Add(tag, writer, parent_of, range); });
    };
  };
  if (field.step != Step::kOpen) return WithValueWriter(field, adder(occurrences));
  ForEachBlock(field, occurrences, [&](OccurrenceRange block, auto source) {
    WithBytesWriter<kSureBytes>(field, source, adder(block));
  });
}

template <typename Use>
void FixedSlots::Visit(const Addition& addition, const FieldRuns& runs, Use use) {
  const State& field = *addition.field;
  using Source = decltype(runs.source());
  const auto use_own = [&](auto writer) {
    WithParents(field, [&](auto parent_of) { use(TagWriter::Of(field), writer, parent_of); });
  };
  if (addition.messages != nullptr) {
    addition.messages->WithWriter(field, use_own);
  } else if (!addition.is_runs) {
    WithValueWriter(field, use_own);
  } else if (field.step == Step::kPackedValues) {
    use(TagWriter::Of(field), DelimitedWriter<Source, 32>{runs.source()}, runs.parents());
  } else {
    use(TagWriter(), GroupWriter<Source, kSureBytes>{runs.source(), {}}, runs.parents());
  }
}

void FixedSlots::MakeRoom(std::span<const Addition> additions, const FieldRuns& runs,
                          size_t count) {
  Scratch<size_t> own_sizes;
  size_t* const sizes = own_sizes.Assign(count, 0);
  size_t common_size = kWriterOverrunBytes;
  size_t total = 0;
  for (const Addition& addition : additions) {
    common_size += addition.field->small_size;
    if (addition.field->small_size != 0) continue;
    Visit(addition, runs, [&, first = first_](TagWriter tag, auto writer, auto parent_of) {
      size_t sum = 0;
      for (size_t i = addition.range.begin, end = addition.range.end; i < end; ++i) {
        const size_t size = tag.size + writer.MaxSize(i);
        sizes[parent_of(i) - first] += size;
        sum += size;
      }
      total += sum;
    });
  }
  mean_size_ = total / count + common_size - kWriterOverrunBytes;
  char* slot = text_.Reset(total + count * common_size);
  char** const begins = begins_.Reset(count);
  char** const ends = ends_.Reset(count);
  for (size_t i = 0; i < count; slot += common_size + sizes[i++]) begins[i] = ends[i] = slot;
}

}  // namespace

void SweepRecords(const State& record, Buffer<char>& out) {
  if (record.stripe->count == 0) return;
  ForEachBlock(record, {0, record.stripe->count}, [&](OccurrenceRange block, auto source) {
    const DelimitedWriter<decltype(source), kSureBytes> writer{source};
    char* end = out.Extend(MaxSize({}, writer, block));
    for (size_t i = block.begin; i < block.end; ++i) end = writer.Write(i, end);
    out.resize(end - out.data());
  });
}

}  // namespace pinstripe
