// Protobuf parses any record with any compatible version of its type, but may change it silently:
// -5 wraps in an unsigned field, and an unwritten zero becomes "not set" in an optional one.
// A RecordAdapter rewrites a record so that it means the same in the other version, or refuses it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace pinstripe {

// It borrows the descriptors, whose fields must not conflict. Any number of threads may share it.
class RecordAdapter {
 public:
  using Descriptor = google::protobuf::Descriptor;
  using FieldDescriptor = google::protobuf::FieldDescriptor;

  enum class Input {
    kWholeRecords,
    // Only some columns have been assembled, so a missing field need not be unset. The caller has
    // to look at Change::misreads_unset itself.
    kSomeColumns,
    // A program will parse them with its own class, whose rules on presence and on unknown enum
    // numbers it has chosen. They are only checked for values that would change.
    kForProgram,
  };

  struct Plan;

  // What happens to a field that both versions have.
  struct Change {
    const FieldDescriptor* from;
    const FieldDescriptor* to;
    // A zero or "" that was left out has to be written, since `to` can tell it from no value.
    bool writes_default = false;
    // A message that does not set the field would read as another value.
    bool misreads_unset = false;
    // Some numbers do not fit `to`, or are among `moved_enum_numbers`.
    bool checks_numbers = false;
    // Nor do those fit that its closed enum has no name for.
    bool checks_names = false;
    // Those whose names stand for other numbers in `to`.
    absl::flat_hash_set<int> moved_enum_numbers;
    const Plan* inner = nullptr;  // Of a message.
  };

  // For one pair of message types.
  struct Plan {
    // By number. Fields that need no attention are left out.
    absl::flat_hash_map<int, Change> changes;
    // The numbers of those changes that act on a field that is not set, ascending.
    std::vector<int> if_unset;
  };

  RecordAdapter(const Descriptor& from, const Descriptor& to, Input input);

  // Null if messages of `from` need nothing done to them to be messages of `to`.
  const Plan* PlanFor(const Descriptor& from, const Descriptor& to) const;

  // Replaces `record` with a view of `storage` if it has to
  // change. A value that the other version would misread is InvalidArgument, and is named.
  absl::Status Adapt(PaddedView& record, Buffer<char>& storage) const;

 private:
  void DropIdleChanges();
  absl::Status AdaptMessage(const Plan& plan, PaddedView wire, int depth_left,
                            Buffer<char>& out) const;

  Input input_;
  absl::node_hash_map<std::pair<const Descriptor*, const Descriptor*>, Plan> plans_;
  const Plan* root_;
};

// Says why a message that does not set the field cannot be adapted.
absl::Status UnsetFieldError(const RecordAdapter::Change& change);

}  // namespace pinstripe
