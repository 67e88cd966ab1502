// A query as it was written.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pinstripe/query.h"
#include "query/runtime/failure.h"
#include "query/runtime/limits.h"
#include "query/values/vector.h"

namespace pinstripe::query {

struct Node;
struct Select;

// One part of a path: a name, or else a key in brackets.
struct Step {
  std::string name;
  const Node* key = nullptr;
  Place place;
};

struct OrderItem {
  const Node* value = nullptr;  // Null in ORDER BY ALL.
  SortOrder order;
};

// What follows OVER.
struct WindowSyntax {
  enum class Unit { kRows, kRange, kGroups };
  struct Bound {
    enum class Kind { kFirst, kPreceding, kCurrent, kFollowing, kLast };

    Kind kind = Kind::kCurrent;
    const Node* offset = nullptr;
  };
  struct FrameRows {
    Unit unit = Unit::kRange;
    Bound start{Bound::Kind::kFirst};
    Bound end;
  };

  Place place;
  std::string base;  // The window of the WINDOW clause that it adds to, if any.
  std::vector<const Node*> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<FrameRows> frame;
};

// An expression.
struct Node {
  enum class Form {
    kNull,
    kBool,         // `text` is "true" or "false".
    kNumber,       // `text`, perhaps with a minus sign.
    kString,       // `text`.
    kPath,         // `path`.
    kStar,         // Every field of `path`, or of the record, but those in `args`.
    kCall,         // `text` is an operator, or a function's name in lower case.
    kAnd,          // Of any number of `args`.
    kOr,           // Likewise.
    kNot,          // Of args[0].
    kCase,         // Conditions and values in turn, then the value of ELSE.
    kCast,         // Of args[0], to the type named `text`.
    kTryCast,      // Likewise.
    kIn,           // args[0] IN (the rest).
    kBetween,      // args[0] BETWEEN args[1] AND args[2].
    kInterval,     // args[0] times the unit `text`; without a unit, args[0] is a string.
    kParameter,    // `text` is its name or number.
    kScalarQuery,  // The one value of `query`.
    kExists,       // Whether `query` has a row.
    kInQuery,      // args[0] IN (`query`).
  };

  Form form = Form::kNull;
  Place place;
  std::string text;
  std::vector<const Node*> args;
  std::vector<Step> path;
  int depth = 1;

  // Of a call.
  bool distinct = false;
  std::vector<OrderItem> order_by;
  const Node* filter = nullptr;
  const Node* within = nullptr;  // A path; an empty one is the record.
  const WindowSyntax* over = nullptr;
  bool ignores_nulls = false;

  const Select* query = nullptr;
  // Unless 0, the planner has made this path, and it starts at the Binding with this id.
  int binding = 0;
};

struct SelectItem {
  const Node* value = nullptr;
  std::optional<std::string> alias;
};

// Which rows without a partner a join keeps.
struct Unmatched {
  bool left = false;
  bool right = false;
};

// One item of FROM. Each after the first is joined to those before it.
struct FromItem {
  // The rows of a kDescription describe the fields of its `subquery`.
  enum class Form { kName, kFiles, kSubquery, kUnnest, kJoined, kDescription };

  Form form = Form::kName;
  Place place;
  std::string name;  // Or the glob.
  const Select* subquery = nullptr;
  const Node* list = nullptr;
  std::vector<FromItem> joined;  // In parentheses.
  std::string alias;

  Unmatched keeps;
  const Node* on = nullptr;
  std::vector<Step> using_names;
  bool natural = false;
};

struct NamedQuery {
  std::string name;
  const Select* query = nullptr;
};

struct NamedWindow {
  std::string name;
  const WindowSyntax* window = nullptr;
};

enum class SetOperator { kUnion, kIntersect, kExcept };

struct Select {
  Place place;
  std::vector<NamedQuery> with;

  // If there are `operands`, they stand in for all from DISTINCT to QUALIFY. Only a union has
  // other than two.
  std::vector<const Select*> operands;
  SetOperator set_operator = SetOperator::kUnion;
  bool keeps_duplicates = true;
  std::vector<std::string> column_names;  // For the first columns.
  bool distinct = false;
  std::vector<SelectItem> items;
  std::vector<FromItem> from;
  const Node* where = nullptr;
  bool group_by_all = false;
  std::vector<const Node*> group_by;
  const Node* having = nullptr;
  std::vector<NamedWindow> windows;
  const Node* qualify = nullptr;
  std::vector<OrderItem> order_by;
  const Node* limit = nullptr;
  const Node* offset = nullptr;
};

// Owns the parts of one parsed text.
struct Statement {
  enum class Mode { kRun, kExplain, kExplainAnalyze };

  std::string_view TextAt(Place place) const {
    return std::string_view(sql).substr(place.begin, place.end - place.begin);
  }

  std::string sql;
  Mode mode = Mode::kRun;
  std::deque<Node> nodes;
  std::deque<Select> selects;
  std::deque<WindowSyntax> windows;
  std::map<std::string, Value> parameters;
};

// Both parse `statement.sql`.
const Select& ParseQuery(Statement& statement);
const Node& ParseCondition(Statement& statement);

}  // namespace pinstripe::query
