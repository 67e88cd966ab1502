#include "pinstripe/split_query.h"

#include "arrow_io/out_field.h"
#include "query/prepared_query.h"

namespace pinstripe {
namespace {

template <typename Result, typename Work>
absl::StatusOr<Result> WithPlan(std::string_view sql, const QueryOptions& options, Work work) {
  PIN_ASSIGN_OR_RETURN(sql, query::WithoutByteOrderMark(sql));
  Result result;
  PIN_RETURN_IF_ERROR(query::Catch(sql, [&] {
    query::PreparedQuery prepared(sql, options);
    result = work(prepared);
  }));
  return result;
}

// A partial state holds the fields that are read, which must be those that will finish it.
query::Splittable& GathererOf(query::PreparedQuery& prepared) {
  return prepared.Gatherer(
      FieldsRead(arrow_io::DescribeRecords(prepared.relation().root(), {}, false, {})));
}

}  // namespace

absl::StatusOr<QuerySplit> SplitQuery(std::string_view sql, const QueryOptions& options) {
  return WithPlan<QuerySplit>(sql, options, [](query::PreparedQuery& prepared) {
    const query::Split split = prepared.Split();
    return QuerySplit{split.scan->source->table().parts().size(), split.gatherer != nullptr};
  });
}

absl::StatusOr<std::string> RunShare(std::string_view sql, const QueryOptions& options,
                                     TableShare share) {
  return WithPlan<std::string>(sql, options, [&](query::PreparedQuery& prepared) {
    prepared.Restrict(share);
    Buffer<char> partial;
    GathererOf(prepared).SavePartial(prepared.settings(), partial);
    return std::string(partial.view());
  });
}

absl::StatusOr<std::string> MergePartials(std::string_view sql, const QueryOptions& options,
                                          std::span<const std::string> partials) {
  return WithPlan<std::string>(sql, options, [&](query::PreparedQuery& prepared) {
    const std::vector<std::string_view> views(partials.begin(), partials.end());
    Buffer<char> merged;
    GathererOf(prepared).MergePartials(prepared.settings(), views, merged);
    return std::string(merged.view());
  });
}

}  // namespace pinstripe
