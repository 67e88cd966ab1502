#include "query/expr/changed_fields.h"

#include <absl/strings/match.h>

#include "base/text/utf8.h"
#include "query/runtime/failure.h"
#include "table/change_marks.h"

namespace pinstripe::query {
namespace {

const Column* MarkedColumn(const Expr& value, const char* mark);

const Column* MarkedColumn(const Field& field, const char* mark) {
  const auto* stored = field.column != nullptr ? field.column->field() : nullptr;
  if (stored != nullptr && HasChangeMark(*stored, mark)) return field.column;
  if (field.expr != nullptr) return MarkedColumn(*field.expr, mark);
  return field.source != nullptr ? MarkedColumn(*field.source, mark) : nullptr;
}

// A column with that mark whose values `value` may hand on, or null.
const Column* MarkedColumn(const Expr& value, const char* mark) {
  if (value.op == Expr::Op::kField) return MarkedColumn(*value.field, mark);
  if (value.op == Expr::Op::kCall && value.type != kBytes) return nullptr;
  for (const Expr* arg : value.args) {
    if (arg->type.kind != value.type.kind) continue;
    if (const Column* column = MarkedColumn(*arg, mark)) return column;
  }
  return nullptr;
}

// `value`, which fails with `message` in a row that `has_changed`.
const Expr* Guarded(ExprBuilder& builder, const Expr* value, const std::string& message,
                    const std::function<bool(const RowArguments&)>& has_changed) {
  const auto check = [message, has_changed](const Call& call) {
    for (RowArguments row{call.args, 0}; row.row < call.size; ++row.row) {
      if (!row.is_null(0) && has_changed(row)) Fail(message);
    }
    return call.args[0];
  };
  return builder.Apply("unchanged", Fallible({value->type, check}), {value});
}

const Expr* WithUnchangedCharacters(ExprBuilder& builder, const Expr* value) {
  const Column* column = value->type == kBytes ? MarkedColumn(*value, kRetypedMark) : nullptr;
  if (column == nullptr) return value;
  const std::string path = column->path();
  return Guarded(builder, value,
                 Concat(path, " is a string in some files and bytes in others, and has characters ",
                        "of several bytes; use DECODE(", path, ") for its characters, or ",
                        "ENCODE(DECODE(", path, ")) or OCTET_LENGTH for its bytes"),
                 [](const RowArguments& row) {
                   return !IsAsciiPadded(row.text(0)) && IsUtf8Padded(row.text(0));
                 });
}

bool CountsCharacters(std::string_view function, const Exprs& args) {
  if (function == "like" && args.size() > 1) {
    const Expr& pattern = *args[1];
    return pattern.op != Expr::Op::kConstant || !pattern.type.is_text() ||
           pattern.constant.is_null(0) || absl::StrContains(Absl(pattern.constant.text(0)), '_');
  }
  return function.starts_with("regexp") ||
         IsAmong(function,
                 "length,len,char_length,lower,upper,lcase,ucase,substr,substring,left,right,trim,"
                 "ltrim,rtrim,split_part,strpos,instr,position,reverse,lpad,rpad,ascii,ilike");
}

bool HasSeveralNames(const google::protobuf::EnumDescriptor& type, Int128 number) {
  int names = 0;
  for (int i = 0; i < type.value_count(); ++i) names += type.value(i)->number() == number ? 1 : 0;
  return names > 1;
}

}  // namespace

const Expr* WithUnchangedText(ExprBuilder& builder, const Expr* value) {
  if (value->type == kBytes) return value;
  if (const Column* column = MarkedColumn(*value, kRetypedMark)) {
    return Guarded(builder, value,
                   Concat(column->path(), " is a bool or an enum in some files and of another ",
                          "type in others, so its text depends on the file; compare it as a ",
                          "number, or take the text of CAST(", column->path(), " AS HUGEINT)"),
                   [](const RowArguments&) { return true; });
  }
  const google::protobuf::EnumDescriptor* type = value->type.enum_type;
  const Column* column = type != nullptr ? MarkedColumn(*value, kRenamedValuesMark) : nullptr;
  if (column == nullptr) return value;
  return Guarded(
      builder, value,
      Concat(column->path(), " has a value whose name differs between the files; ",
             "compare it with = or IN, which take either name, or CAST it to INTEGER"),
      [type](const RowArguments& row) { return HasSeveralNames(*type, row.integer(0)); });
}

void GuardCharacters(ExprBuilder& builder, std::string_view function, Exprs& args) {
  if (args.empty() || args[0]->type != kBytes || !CountsCharacters(function, args)) return;
  for (const Expr*& arg : args) arg = WithUnchangedCharacters(builder, arg);
}

}  // namespace pinstripe::query
