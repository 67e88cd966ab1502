#include "query/exec/spill/saved_batches.h"

#include "query/exec/spill/batch_codec.h"

namespace pinstripe::query {
namespace {

class SavedCursor final : public Cursor {
 public:
  SavedCursor(Workspace& workspace, const Relation& relation,
              std::span<const std::string_view> parts)
      : parts_(parts), batch_(workspace, relation) {}

  void Seek(size_t part) override { rest_ = parts_[part]; }
  Batch* Next() override {
    if (rest_.empty()) return nullptr;
    batch_.arena().Reset();
    ByteSource block = TakeBlock(rest_, bytes_);
    batch_.Decode(block);
    return &batch_;
  }

 private:
  std::span<const std::string_view> parts_;
  std::string_view rest_;
  Buffer<char> bytes_;
  ColumnBatch batch_;
};

class SavedBatches final : public Operator {
 public:
  SavedBatches(Relation& relation, std::span<const std::string_view> parts)
      : Operator(relation, nullptr), parts_(parts) {}

  size_t Start(const Settings& /*settings*/) override { return parts_.size(); }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<SavedCursor>(workspace, relation(), parts_);
  }

 private:
  std::span<const std::string_view> parts_;
};

}  // namespace

void SaveBatch(Batch& batch, const Relation& relation, Buffer<char>& out) {
  Buffer<char> bytes;
  EncodeBatch(batch, relation, bytes);
  AppendBlock(out, bytes.view());
}

std::unique_ptr<Operator> MakeSavedBatches(Relation& relation,
                                           std::span<const std::string_view> parts) {
  return std::make_unique<SavedBatches>(relation, parts);
}

}  // namespace pinstripe::query
