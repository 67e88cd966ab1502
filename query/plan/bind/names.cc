#include "query/plan/bind/names.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "base/text/suggest.h"
#include "query/sql/rewriting.h"

namespace pinstripe::query {
namespace {

// The tables that have a field of this name.
std::vector<const Binding*> Holders(const Names& names, std::string_view name) {
  std::vector<const Binding*> tables = names.Tables();
  std::erase_if(tables,
                [&](const Binding* table) { return FindChild(*table->field, name) == nullptr; });
  return tables;
}

// Whether a path that starts with the name of `table` means the table, rather than a field.
bool StartsAtTable(const Names& names, const Binding& table, const Node& path) {
  const std::vector<Step>& steps = path.path;
  const bool is_star = path.form == Node::Form::kStar;
  const bool goes_on = steps.size() > 1 && steps[1].key == nullptr;
  const std::vector<const Binding*> holders = Holders(names, steps[0].name);
  if (holders.empty()) return goes_on || (is_star && steps.size() == 1);
  // In a join the table wins. Otherwise the field does, unless the path leads nowhere from there.
  if (names.Tables().size() > 1)
    return goes_on ? FindChild(*table.field, steps[1].name) != nullptr
                   : is_star && steps.size() == 1;
  return goes_on && FindChild(*FindChild(*table.field, steps[0].name), steps[1].name) == nullptr;
}

[[noreturn]] void FailInNoTable(const Names& names, const Step& step) {
  std::vector<std::string> candidates;
  for (const Binding& binding : names.bindings) candidates.push_back(binding.name);
  for (const StarColumn& column : StarColumns(names)) candidates.push_back(column.name);
  std::erase(candidates, "");
  if (FindBinding(names, step.name) != nullptr)
    FailAt(step.place, step.name, " is a table; name one of its fields");
  FailAt(step.place, "no table is called ", step.name, " or has a field of that name",
         SuggestNearest(step.name, candidates));
}

}  // namespace

const Binding* Names::WithId(int id) const {
  const auto found = std::ranges::find(bindings, id, &Binding::id);
  return found != bindings.end() ? &*found : nullptr;
}

const SharedColumn* Names::Shared(std::string_view name) const {
  for (const SharedColumn& column : shared) {
    if (absl::EqualsIgnoreCase(column.name, Absl(name))) return &column;
  }
  return nullptr;
}

std::vector<const Binding*> Names::Tables() const {
  std::vector<const Binding*> tables;
  for (const Binding& binding : bindings) {
    if (binding.is_table) tables.push_back(&binding);
  }
  return tables;
}

void Names::Add(const Names& other) {
  bindings.insert(bindings.end(), other.bindings.begin(), other.bindings.end());
  shared.insert(shared.end(), other.shared.begin(), other.shared.end());
}

void Names::MoveTo(Field& mirror) {
  for (Binding& binding : bindings) {
    if (binding.field->relation == mirror.source->relation)
      binding.field = &Counterpart(mirror, *binding.field);
  }
  relation = mirror.relation;
}

const Binding* FindBinding(const Names& names, std::string_view name) {
  for (const Binding& binding : names.bindings) {
    if (!name.empty() && absl::EqualsIgnoreCase(binding.name, Absl(name))) return &binding;
  }
  return nullptr;
}

bool NamesField(const Names& names, const Node& path) {
  const std::string& name = path.path[0].name;
  const Binding* binding = FindBinding(names, name);
  return (binding != nullptr && (!binding->is_table || path.path.size() > 1)) ||
         !Holders(names, name).empty();
}

bool IsAlias(const Node& node, const Names& names) {
  return IsOneName(node) && std::ranges::any_of(names.items, [&](const SelectItem& item) {
           return item.alias && absl::EqualsIgnoreCase(*item.alias, node.path[0].name);
         });
}

bool UsesAlias(const Node& node, const Names& names) {
  return AnyNode(
      node, [&](const Node& part) { return IsAlias(part, names) && !NamesField(names, part); });
}

PathStart FindStart(const Names& names, const Node& path) {
  const std::span<const Step> steps = path.path;
  if (path.binding != 0 || steps.empty()) return {names.WithId(path.binding), steps};
  const Step& first = steps[0];
  const Binding* named = FindBinding(names, first.name);
  if (named != nullptr && (!named->is_table || StartsAtTable(names, *named, path)))
    return {named, steps.subspan(1)};
  const std::vector<const Binding*> tables = names.Tables();
  if (tables.size() < 2) return {tables.empty() ? nullptr : tables[0], steps};
  const std::vector<const Binding*> holders = Holders(names, first.name);
  if (holders.empty()) FailInNoTable(names, first);
  if (holders.size() > 1) {
    FailAt(first.place, "several tables have a field ", first.name,
           "; put the name or alias of one before it",
           holders[0]->name.empty() ? "" : Concat(", as in ", holders[0]->name, ".", first.name));
  }
  return {holders[0], steps};
}

std::vector<StarColumn> StarColumns(Field& parent) {
  std::vector<StarColumn> columns;
  for (Field* member : Members(parent)) {
    if (!member->name.empty()) columns.push_back({member->name, member});
  }
  return columns;
}

std::vector<StarColumn> StarColumns(const Names& names) {
  std::vector<StarColumn> columns;
  for (const Binding* table : names.Tables()) {
    for (StarColumn& column : StarColumns(*table->field)) {
      const auto shared = std::ranges::find_if(names.shared, [&](const SharedColumn& candidate) {
        return candidate.tables.contains(table->id) &&
               absl::EqualsIgnoreCase(candidate.name, column.name);
      });
      if (shared == names.shared.end()) {
        columns.push_back(std::move(column));
      } else if (*shared->tables.begin() == table->id) {
        columns.push_back({column.name, nullptr, shared->value});
      }
    }
  }
  return columns;
}

}  // namespace pinstripe::query
