#include "text/json/syntax.h"
#include "text/json/inferred/inferred_reader.h"
#include "text/json/mapping/mapping_reader.h"
#include "text/json/scan/boundaries.h"

namespace pinstripe {
namespace {

class JsonSyntax final : public TextSyntax {
 public:
  JsonSyntax(Schema schema, bool drop_unknown_keys)
      : schema_(std::move(schema)), drop_unknown_keys_(drop_unknown_keys) {}

  std::unique_ptr<TextCutter> NewCutter() const override {
    return json::NewCutter(json::FormOf(schema_.root()));
  }

  std::unique_ptr<TextConverter> NewConverter() const override {
    return schema_.inferred() ? json::NewInferredReader(schema_.root(), drop_unknown_keys_)
                              : json::NewMappingReader(schema_.root(), drop_unknown_keys_);
  }

 private:
  Schema schema_;
  bool drop_unknown_keys_;
};

}  // namespace

std::unique_ptr<TextSyntax> NewJsonSyntax(const Schema& schema, bool drop_unknown_keys) {
  return std::make_unique<JsonSyntax>(schema, drop_unknown_keys);
}

std::unique_ptr<TextCutter> NewJsonCutter() { return json::NewCutter(json::RecordForm::kNoArray); }

}  // namespace pinstripe
