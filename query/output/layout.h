// The result of a query as its writers see it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/exec/core/batch.h"
#include "query/plan/required_fields.h"

namespace pinstripe::query {

// A field of the result.
struct Member {
  // Whether its values are made of those of `members`.
  bool has_members() const { return is_map || field->is_group(); }
  // That of the values that are shown.
  const Type& type() const { return shown != nullptr ? shown->type : field->type; }

  const Field* field = nullptr;
  std::string name;      // Unique among its siblings.
  std::string json_key;  // The name in quotes, and a colon. Empty if the name is not UTF-8.
  // Its members are the key and the value.
  bool is_map = false;
  // Of a group that can be NULL.
  const Field* presence = nullptr;
  std::vector<Member> members;
  // Set if the field stores values of mixed types: gives each in its own type.
  const Expr* shown = nullptr;
};

// A selected expression.
struct LayoutColumn {
  std::string name;
  Member member;
  // The repeated fields around its values, outermost first. A map counts as one value.
  std::vector<const Field*> lists;
};

struct Layout {
  // Without a `builder`, mixed values are shown as they are stored.
  Layout(Relation& result, const std::vector<ResultColumn>& selected,
         ExprBuilder* builder = nullptr);

  WantedFields wanted;
  Member record;
  std::vector<LayoutColumn> columns;
};

// The values of one batch of the result, each fetched when it is first wanted.
class ResultBatch {
 public:
  ResultBatch(Batch& batch, const Layout& layout);

  uint32_t size() const { return size_; }
  const Vector& values(const Field& field) {
    std::optional<Vector>& known = values_[field.id];
    if (!known) known = batch_.Read(field, batch_.All(*field.scope));
    return *known;
  }
  // Those to show, which are of Member::type.
  const Vector& values(const Member& member) {
    if (member.shown == nullptr) return values(*member.field);
    const std::optional<Vector>& known = shown_[member.field->id];
    return known ? *known : Evaluate(member);
  }
  // The occurrences of `scope` in one of its outer scope.
  std::pair<uint32_t, uint32_t> Within(const Field& scope, uint32_t row) {
    const uint32_t*& offsets = offsets_[scope.id];
    if (offsets == nullptr) offsets = batch_.Offsets(scope);
    return {offsets[row], offsets[row + 1]};
  }
  bool IsNull(const Member& member, uint32_t row) {
    if (!member.has_members()) return values(member).is_null(row);
    return member.presence != nullptr && values(*member.presence).is_null(row);
  }
  // Those of `field`, in its PlainType.
  const Vector& PlainValues(const Field& field);

 private:
  const Vector& Evaluate(const Member& member);

  Batch& batch_;
  uint32_t size_;
  std::vector<std::optional<Vector>> values_;
  std::vector<std::optional<Vector>> shown_;
  std::vector<const uint32_t*> offsets_;
};

}  // namespace pinstripe::query
