// The Arrow type of a result, and the fields of the query that fill each part of it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "arrow_io/arrow_type.h"
#include "pinstripe/arrow.h"
#include "query/plan/required_fields.h"

namespace pinstripe::arrow_io {

struct OutField {
  bool is_enum() const { return type.is_integer() && field->type.kind == query::Kind::kEnum; }

  std::string name;
  std::string format;
  ArrowType type;
  // Has its values or, for a list, its occurrences. A struct has none.
  const query::Field* field = nullptr;
  // If set, it is NULL where this is.
  const query::Field* presence = nullptr;
  // Of a list: see kNullsNote.
  const query::Field* nulls = nullptr;
  std::vector<OutField> children;
};

// The members to keep of some messages. Any other keeps all.
using Choice = absl::flat_hash_map<const query::Field*, std::vector<query::Field*>>;

using Columns = absl::flat_hash_set<const Column*>;

// `restores_nulls` is for records whose lists nothing has pruned. The
// spellings and unknown fields that are among `extra` get members too.
OutField DescribeRecords(query::Field& root, const Choice& choice, bool restores_nulls,
                         const ArrowOptions& options, const Columns& extra = {});

// What filling the arrays of `records` reads.
query::WantedFields FieldsRead(const OutField& records);

using Metadata = std::vector<std::pair<std::string, std::string>>;

void ExportSchema(const OutField& records, const Metadata& metadata, ArrowSchema& out);

}  // namespace pinstripe::arrow_io
