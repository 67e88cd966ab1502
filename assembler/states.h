// The states of the assembler, built for the stripes of one page.
//
// As in the paper, each field is a state, and its levels decide the next: the same field again
// while it repeats within the open message, then the following field, and after a message's last
// field the message again. Only the columns that are chosen and occur in the page have states.
#pragma once

#include <cstdint>
#include <deque>

#include "assembler/stripe.h"
#include "base/scratch.h"

namespace pinstripe {

enum class Step : uint8_t {
  // These write each occurrence that lies in the open message.
  kValues,
  kPackedValues,
  // These enter and leave one occurrence of a message or a group.
  kOpen,
  kClose,
  kStop,
};

// How one occurrence is written, after its tag.
enum class Form : uint8_t {
  kVarint,
  kShortVarint,  // Already encoded, by EncodeShortVarints.
  kFixed32,
  kFixed64,
  kDelimited,
  kGroup,  // Unknown fields too, as a group whose tags have no bytes.
};

struct alignas(64) State {
  bool ends_fields() const { return step == Step::kClose || step == Step::kStop; }

  Step step;
  Form form = Form::kDelimited;
  uint8_t tag_size = 0;
  // If not 0: no parent has several occurrences, many have one, and none takes more bytes.
  uint8_t small_size = 0;
  // The next occurrence that has not been written.
  uint32_t cursor = 0;
  uint64_t tag = 0;                   // As wire bytes.
  const uint32_t* parents = nullptr;  // As in Stripe.
  State* next = nullptr;
  const uint32_t* codes = nullptr;  // Of strings; numbers are looked up beforehand.
  union {
    const uint64_t* numbers;  // As the wire holds them.
    PaddedPointer<const char> text = nullptr;

    State* inside;  // Of an opening state: the message's first field.
    State* opener;  // Of a closing state.
  };
  union {
    const uint32_t* offsets = nullptr;
    char* length;  // Of an opening state: where the open message's length goes.
  };
  // Of an opening state: the occurrence of the message around the open one.
  uint32_t outer = 0;

  const Stripe* stripe = nullptr;
  // Of an opening state: what all the columns below it hold together.
  size_t fields_inside = 0;
  size_t occurrences_inside = 0;
};

class States {
 public:
  explicit States(const Stripe& top);

  // The opening state of the records themselves, which nothing leads to.
  const State& record() const { return states_.front(); }
  State* start() const { return record().inside; }

 private:
  State* Add(Step step, State* next);
  void AddFields(State& opener, State* after);
  State* AddField(const Stripe& field, uint32_t parent_count, State* after);
  void SetNumbers(const Stripe& field, State& state);

  std::deque<State> states_;
  std::deque<Scratch<uint64_t>> numbers_;
};

}  // namespace pinstripe
