// Joins. The records of the first input, the probe side, look for partners among those of the
// second, the build side.
#pragma once

#include <memory>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

enum class JoinKind {
  kInner,
  kLeft,    // Also keeps the probe records that have no partner.
  kRight,   // Also keeps such build records.
  kFull,    // Keeps both.
  kSingle,  // Like kLeft, but a second partner is an error.
  kSemi,    // Gives each probe record that has a partner, once.
  kMark,    // Gives each probe record once, and says whether it has a partner.
};

// The inner or outer join that keeps the unmatched records of these sides.
inline JoinKind JoinKindThatKeeps(bool probe, bool build) {
  if (probe) return build ? JoinKind::kFull : JoinKind::kLeft;
  return build ? JoinKind::kRight : JoinKind::kInner;
}

struct JoinPlan {
  bool keeps_probe() const {
    return kind != JoinKind::kInner && kind != JoinKind::kRight && kind != JoinKind::kSemi;
  }
  bool keeps_build() const { return kind == JoinKind::kRight || kind == JoinKind::kFull; }
  bool gives_pairs() const { return kind != JoinKind::kSemi && kind != JoinKind::kMark; }

  JoinKind kind = JoinKind::kInner;
  // Fields of the inputs' records that are equal, and not NULL, in partners.
  std::vector<const Field*> probe_keys;
  std::vector<const Field*> build_keys;
  // If set, the build side has each key once, and NULL does equal NULL.
  bool builds_groups = false;
  // Without keys: if set, a low and a high end on each side, where in partners neither side's low
  // end is above the other's high end. The conditions say so too, and exactly.
  std::vector<const Field*> probe_band;
  std::vector<const Field*> build_band;
  // What else is true of partners: conditions on the joined record.
  Exprs conditions;

  // Of kMark. With a `test`, the mark is the OR of its values for all partners. If `null_aware`,
  // there is one key and no condition, and the mark is NULL where that of IN would be.
  const Field* mark = nullptr;
  const Expr* test = nullptr;
  bool null_aware = false;

  // Whether the range of the probe side's keys, from its statistics, skips pages of the build side.
  bool bounds_build_side = false;

  Place place;
};

// Each field of `joined` but the root and the mark has a `source` in one of the inputs.
class Join : public Operator {
 public:
  const JoinPlan& plan() const { return plan_; }
  Operator& probe() const { return *input(0); }
  Operator& build() const { return *input(1); }

 protected:
  Join(std::unique_ptr<Operator> probe, std::unique_ptr<Operator> build, Relation& joined,
       JoinPlan plan)
      : Operator(joined, std::move(probe)), plan_(std::move(plan)) {
    AddInput(std::move(build));
  }

 private:
  JoinPlan plan_;
};

[[noreturn]] inline void FailOnSecondRow(Place subquery) {
  FailAt(subquery,
         "a subquery that stands for a value has more than one row; aggregate it, or add LIMIT 1");
}

// Without keys, it tries all pairs, or those whose bands overlap, in block nested loops.
std::unique_ptr<Operator> MakeHashJoin(std::unique_ptr<Operator> probe,
                                       std::unique_ptr<Operator> build, Relation& joined,
                                       JoinPlan plan);

// For one key, by which both inputs ascend. It cannot keep build records, nor be `null_aware`.
std::unique_ptr<Operator> MakeMergeJoin(std::unique_ptr<Operator> probe,
                                        std::unique_ptr<Operator> build, Relation& joined,
                                        JoinPlan plan);

}  // namespace pinstripe::query
