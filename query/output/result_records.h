// The rows of a result as records. docs/tables.md, "Results as files", has the rules.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/output/layout.h"
#include "query/output/packed_record.h"
#include "table/record_adapter.h"

namespace pinstripe::query {

// Whole records keep the type of their table, and keys of inferred JSON stay inferred JSON; both
// are written as they are stored. Any other result has the derived type of record_writer.h,
// and is refused if that would change what it merely selects.
class ResultRecords {
 public:
  // `layout` is that of the records of `top`, which is null for EXPLAIN. Whole records do not gain
  // the folders' keys that are in `implied_keys`. Make it before running the query. Borrows both.
  ResultRecords(PlanNode* top, ExprBuilder& builder, const Layout& layout,
                std::span<const std::string> implied_keys = {});

  const Schema& schema() const { return *schema_; }
  const WantedFields& wanted() const { return wanted_; }

  // Appends each record of `batch` after its varint length. Any number of threads may call it.
  void Append(ResultBatch& batch, Buffer<char>& out) const;

 private:
  // A member of the result's root.
  struct Selected {
    // Whether the query merely hands it on from the tables' records, or else from their folders.
    enum class From { kRecord, kFolder, kElsewhere };

    const Member* member;
    From from = From::kElsewhere;
    // Set if it is a key of JSON that is written from its value and from this, its spelling.
    Field* spelling = nullptr;
    // For each field that it consists of, the route from each table.
    std::vector<std::vector<Route>> routes;
  };

  // One of the tables that the rows come from.
  struct Origin {
    Schema schema;
    const Field* packed = nullptr;
    // Whether its records have to be turned into those of `united_`, and for declared ones, how.
    bool converts = false;
    std::optional<RecordAdapter> adapter;
  };

  void Trace(PlanNode& top);
  bool FindOrigins();
  bool IsWhole() const;
  bool PlanWholeRecords(std::span<const std::string> implied_keys);
  bool PlanKeys();
  void RefuseLosses() const;
  void AppendStored(PaddedView record, Buffer<char>& out) const;

  const Layout& layout_;
  WantedFields wanted_ = layout_.wanted;
  std::vector<Selected> selected_;
  // Empty if the type is the derived one.
  std::vector<Origin> origins_;
  std::optional<Schema> united_;
  std::optional<Schema> schema_;
  // From the numbers in the root of `united_` to those in the result. Empty if they are the same.
  absl::flat_hash_map<uint32_t, uint32_t> new_numbers_;
  // The members that are written from their values, and where to.
  std::vector<std::pair<const Member*, const google::protobuf::FieldDescriptor*>> computed_;
  // Those of them that are spellings.
  std::deque<Member> spellings_;
};

// The keys of the `key=value` folders that `output` shares with all `inputs`, and so implies.
std::vector<std::string> KeysInCommon(std::vector<std::string> inputs, const std::string& output);

}  // namespace pinstripe::query
