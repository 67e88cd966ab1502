#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/exec/core/filtered_batch.h"
#include "query/exec/core/operators.h"
#include "query/exec/scan/scan.h"

namespace pinstripe::query {
namespace {

// The customary guess, where the statistics give no better.
constexpr double kUnknownSelectivity = 1.0 / 3;

double Selectivity(const Expr& term, Evaluator& evaluator) {
  const Summary summary = evaluator.Summarize(term);
  if (summary.always_true() || !summary.may_be_true()) return summary.may_be_true() ? 1 : 0;
  const std::optional<OrdinalRange>& range = term.function.range;
  if (!range || term.args[0]->type.is_real()) return kUnknownSelectivity;
  const Summary values = evaluator.Summarize(*term.args[0]);
  if (values.low == kMinWide || values.high == kMaxWide) return kUnknownSelectivity;
  const auto width = [](Int128 low, Int128 high) {
    return low > high ? 0 : static_cast<double>(high - low + 1);
  };
  const double inside =
      width(std::max(values.low, range->low), std::min(values.high, range->high)) /
      width(values.low, values.high);
  return range->outside ? 1 - inside : inside;
}

class Filter final : public Operator {
 public:
  Filter(Relation& relation, std::unique_ptr<Operator> input, Exprs terms, std::string text)
      : Operator(relation, std::move(input)), terms_(std::move(terms)), text_(std::move(text)) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StreamingCursor<FilteredBatch>>(*input(), workspace, relation().root(),
                                                            terms_, &profile());
  }

  std::string Describe() const override { return "Filter " + text_; }
  bool Streams() const override { return false; }
  Operator* DistributesOver() override { return input(); }
  std::vector<SortedBy> Order() override { return input()->Order(); }

  double EstimateRows() override {
    if (!input()->Streams()) return input()->EstimateRows() * kUnknownSelectivity;
    if (estimate_) return *estimate_;
    const Settings settings;
    double rows = 0;
    uint64_t pages = 0;
    // A file that its folder rules out is not opened.
    Exprs terms = terms_;
    std::ranges::stable_partition(terms, [](const Expr* term) { return !ReadsColumns(*term); });
    PartRunner runner(*input(), settings);
    runner.Run([&](int worker, size_t part) {
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
        double kept = batch->Count(relation().root());
        for (size_t i = 0; i < terms.size() && kept > 0; ++i)
          kept *= Selectivity(*terms[i], batch->evaluator());
        rows += kept;
        pages += kept > 0;
      }
    });
    NotePlannedPages(*input(), pages);
    return estimate_.emplace(rows);
  }

  double EstimateDistinct(const Field& field) override { return input()->EstimateDistinct(field); }

 private:
  Exprs terms_;
  std::string text_;
  std::optional<double> estimate_;
};

}  // namespace

std::unique_ptr<Operator> MakeFilter(std::unique_ptr<Operator> input, Exprs terms,
                                     std::string text) {
  Relation& relation = input->relation();
  return std::make_unique<Filter>(relation, std::move(input), std::move(terms), std::move(text));
}

}  // namespace pinstripe::query
