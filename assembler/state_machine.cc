#include "assembler/state_machine.h"

#include <utility>

#include "assembler/states.h"
#include "assembler/sweep.h"
#include "assembler/value_writers.h"
#include "base/scratch.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

// Writes one record at a time. With kSkips, records may be left out in between.
template <bool kSkips>
class Machine {
 public:
  explicit Machine(char* out) : out_(out) {}
  char* out() const { return out_; }

  void WriteRecord(State* state, uint32_t record) {
    char* const length = out_++;
    open_ = record;
    while (true) {
      State& now = *std::exchange(state, state->next);
      if (now.step == Step::kValues) {
        Tagged(now);
      } else if (now.step == Step::kOpen) {
        state = Open(now);
      } else if (now.step == Step::kClose) {
        Close(*now.opener);
        if (state == now.opener) state = Open(*state);
      } else if (now.step == Step::kPackedValues) {
        Packed(now);
      } else {
        break;
      }
    }
    out_ = CloseLength(length, out_);
  }

 private:
  // Whether the state's next occurrence lies in the open message.
  bool Occurs(State& state) const {
    if (state.parents == nullptr) return true;
    while (kSkips && state.parents[state.cursor] < open_) ++state.cursor;
    return state.parents[state.cursor] == open_;
  }

  void Tagged(State& state) {
    if (!Occurs(state)) return;
    do {
      const uint32_t i = state.parents == nullptr ? open_ : state.cursor++;
      out_ = TagWriter::Of(state).Write(out_);
      WithValueWriter(state, [&](auto writer) { out_ = writer.Write(i, out_); });
    } while (state.parents != nullptr && state.parents[state.cursor] == open_);
  }

  void Packed(State& state) {
    if (!Occurs(state)) return;
    char* const length = TagWriter::Of(state).Write(out_);
    out_ = length + 1;
    WithValueWriter(state, [&](auto writer) {
      if (state.parents == nullptr) {
        out_ = writer.Write(open_, out_);
        return;
      }
      uint32_t cursor = state.cursor;
      for (const uint32_t* parents = state.parents; parents[cursor] == open_;)
        out_ = writer.Write(cursor++, out_);
      state.cursor = cursor;
    });
    out_ = CloseLength(length, out_);
  }

  // Returns the next state.
  State* Open(State& state) {
    if (!Occurs(state)) return state.next;
    state.outer = open_;
    if (state.parents != nullptr) open_ = state.cursor++;
    out_ = TagWriter::Of(state).Write(out_);
    if (state.form == Form::kDelimited) [[likely]]
      state.length = out_++;
    return state.inside;
  }

  void Close(const State& opener) {
    open_ = opener.outer;
    if (opener.form == Form::kDelimited) [[likely]] {
      out_ = CloseLength(opener.length, out_);
    } else {
      out_ = TagWriter::Of(opener).EndOfGroup().Write(out_);
    }
  }

  char* out_;
  // The occurrence of the innermost open message.
  uint32_t open_ = 0;
};

// No assembly of the message's occurrences is longer.
size_t MaxBytes(const State& message) {
  size_t total = message.stripe->count * (message.tag_size + kMaxLengthBytes);
  for (const State* field = message.inside; !field->ends_fields(); field = field->next) {
    const size_t count = field->stripe->count;
    if (field->step == Step::kOpen) {
      total += MaxBytes(*field);
    } else if (field->small_size != 0) {
      total += count * field->small_size;
    } else {
      total += count * (field->tag_size + kMaxLengthBytes);
      WithValueWriter(*field, [&](auto writer) {
        for (size_t i = 0; i < count; ++i) total += writer.MaxSize(i);
      });
    }
  }
  return total;
}

// Without kSkips, `positions` is unused and the first `count` records are written.
template <bool kSkips>
[[gnu::flatten]] char* WriteRecords(State* start, const uint32_t* positions, size_t count,
                                    char* out) {
  Machine<kSkips> machine(out);
  for (size_t i = 0; i < count; ++i) machine.WriteRecord(start, kSkips ? positions[i] : i);
  return machine.out();
}

double MeanTextBytes(const Stripe& field) {
  const Values& values = field.values;
  const size_t entries = values.codes != nullptr ? values.dictionary_size : field.count;
  if (field.column->kind() != ValueKind::kBytes || entries == 0) return 0;
  return values.strings.offsets[entries] / static_cast<double>(entries);
}

// Roughly the nanoseconds that either way takes over a whole page. The machine tests every field
// of every message, and a sweep copies a value once for each message around it.
struct Costs {
  void Add(const Stripe& message, double depth) {
    for (const Stripe& field : message.children) {
      machine += message.count + 5.0 * field.count;
      sweep += 50 + (2 + depth * (0.7 + 0.07 * MeanTextBytes(field))) * field.count;
      Add(field, depth + 1);
    }
  }

  double machine = 0;
  double sweep = 0;
};

void SweepSome(const State& record, std::span<const uint32_t> positions, Buffer<char>& out) {
  Scratch<char> all;
  SweepRecords(record, all);
  PaddedView rest = all.view();
  uint32_t next = 0;
  for (const uint32_t position : positions) {
    for (; next < position; ++next) TakeRecord(rest);
    AppendDelimited(out, TakeRecord(rest));
    ++next;
  }
}

template <bool kSkips>
void AssembleRecords(const Stripe& top, const uint32_t* positions, size_t count,
                     Buffer<char>& out) {
  if (top.column->kept_as_bytes()) {
    for (size_t i = 0; i < count; ++i)
      AppendDelimited(out, top.values.string(kSkips ? positions[i] : i));
    return;
  }
  const States states(top);
  Costs costs;
  costs.Add(top, 1);
  if (costs.sweep * top.count < costs.machine * static_cast<double>(count)) {
    return kSkips ? SweepSome(states.record(), {positions, count}, out)
                  : SweepRecords(states.record(), out);
  }
  const char* end =
      WriteRecords<kSkips>(states.start(), positions, count, out.Extend(MaxBytes(states.record())));
  out.resize(end - out.data());
}

}  // namespace

void Assemble(const Stripe& top, Buffer<char>& out) {
  AssembleRecords<false>(top, nullptr, top.count, out);
}

void Assemble(const Stripe& top, std::span<const uint32_t> positions, Buffer<char>& out) {
  AssembleRecords<true>(top, positions.data(), positions.size(), out);
}

}  // namespace pinstripe
