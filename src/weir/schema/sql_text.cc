#include "weir/schema/sql_text.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

namespace weir {
namespace {

constexpr int kMaxDepth = 200;  // Only guards the stack: a table has a lower limit.
constexpr std::pair<std::string_view, TypeKind> kOtherNames[] = {
    {"INTEGER", TypeKind::kInt},    {"BOOL", TypeKind::kBoolean},
    {"VARCHAR", TypeKind::kString}, {"NUMERIC", TypeKind::kDecimal},
    {"TEXT", TypeKind::kString},    {"VARBINARY", TypeKind::kBytes},
    {"DEC", TypeKind::kDecimal},    {"REAL", TypeKind::kFloat},
    {"BLOB", TypeKind::kBytes},     {"TIMESTAMPTZ", TypeKind::kTimestampLtz}};

DataType WithDefaultSize(TypeKind kind) {
  DataType type{.kind = kind};
  if (kind == TypeKind::kChar || kind == TypeKind::kBinary) type.length = 1;
  if (kind == TypeKind::kDecimal) type.precision = 10;
  if (kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampLtz) type.precision = 6;
  return type;
}

class SqlReader {
 public:
  explicit SqlReader(std::string_view text) : rest_(text) {}

  Result<std::vector<Field>> Fields(bool named, int depth) {
    std::vector<Field> fields;
    do {
      Field& field = fields.emplace_back();
      if (named) {
        WEIR_ASSIGN_OR_RETURN(field.name, Name());
      }
      WEIR_ASSIGN_OR_RETURN(field.type, Type(depth));
      if (named && (TakeWord("COMMENT") || rest_.starts_with('\''))) {
        field.comment = Quoted("'");
        if (!field.comment) return Expected("a comment in single quotes");
      }
    } while (Take(","));
    return fields;
  }

  Result<DataType> Type(int depth) {
    if (depth > kMaxDepth) return Error(ErrorCode::kInvalidTable, "the type is nested too deeply");
    WEIR_ASSIGN_OR_RETURN(const TypeKind kind, Kind());
    DataType type = WithDefaultSize(kind);
    WEIR_RETURN_IF_ERROR(type.is_nested() ? Children(type, depth) : Size(type));
    WEIR_RETURN_IF_ERROR(Qualifiers(type));
    for (; TakeWord("ARRAY") || Take("[]"); ++depth) {
      if (depth >= kMaxDepth) return Error(ErrorCode::kInvalidTable, "the type is nested too deeply");
      type = {.kind = TypeKind::kArray, .children = {{.type = std::move(type)}}};
      WEIR_RETURN_IF_ERROR(Qualifiers(type));
    }
    return type;
  }

  std::string_view rest() const { return absl::StripLeadingAsciiWhitespace(rest_); }
  Status End() { return absl::StripAsciiWhitespace(rest_).empty() ? Status() : Expected("a comma or the end"); }

 private:
  Result<TypeKind> Kind() {
    for (int number = 0; number <= static_cast<int>(TypeKind::kRow); ++number) {
      if (const auto kind = static_cast<TypeKind>(number); TakeWord(format_as(kind))) return kind;
    }
    for (const auto& [name, kind] : kOtherNames) {
      if (TakeWord(name)) return kind;
    }
    return Expected("a type such as INT, STRING or TIMESTAMP(3)");
  }

  Status Qualifiers(DataType& type) {
    if (type.kind == TypeKind::kDouble) TakeWord("PRECISION");
    if (type.kind == TypeKind::kTimestamp && TakeWord("WITH")) {
      if (!TakeWord("LOCAL") || !TakeWord("TIME") || !TakeWord("ZONE")) return Expected("LOCAL TIME ZONE");
      type.kind = TypeKind::kTimestampLtz;
    } else if ((type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTime) && TakeWord("WITHOUT")) {
      if (!TakeWord("TIME") || !TakeWord("ZONE")) return Expected("TIME ZONE");
    }
    type.nullable = !TakeWord("NOT");
    return TakeWord("NULL") || type.nullable ? Status() : Expected("NULL");
  }

  Status Size(DataType& type) {
    if ((type.kind == TypeKind::kString || type.kind == TypeKind::kBytes) && Take("(")) {
      int32_t unkept_length = 0;
      WEIR_RETURN_IF_ERROR(Number(unkept_length));
      return Take(")") ? Status() : Expected("')'");
    }
    const bool has_size = type.length > 0 || type.precision > 0 || type.kind == TypeKind::kTime;
    if (!has_size || !Take("(")) return {};
    WEIR_RETURN_IF_ERROR(Number(type.length > 0 ? type.length : type.precision));
    if (type.kind == TypeKind::kDecimal && Take(",")) WEIR_RETURN_IF_ERROR(Number(type.scale));
    return Take(")") ? Status() : Expected("')'");
  }

  Status Children(DataType& type, int depth) {
    const bool is_round = type.kind == TypeKind::kRow && Take("(");
    if (!is_round && !Take("<")) return Expected("'<'");
    WEIR_ASSIGN_OR_RETURN(type.children, Fields(/*named=*/type.kind == TypeKind::kRow, depth + 1));
    if (type.kind == TypeKind::kArray && type.children.size() != 1) return Expected("ARRAY<TYPE>");
    if (type.kind == TypeKind::kMap && type.children.size() != 2) return Expected("MAP<KEY, VALUE>");
    if (type.kind == TypeKind::kMap) type.children.front().type.nullable = false;
    if (is_round) return Take(")") ? Status() : Expected("')'");
    return Take(">") ? Status() : Expected("'>'");
  }

  Result<std::string> Name() {
    const std::string_view word = PeekWord();
    std::string name = word.empty() ? Quoted("`\"").value_or("") : std::string(word);
    if (name.empty()) return Expected("a name");
    rest_.remove_prefix(word.size());
    return name;
  }

  // Text between two of any one of `quotes`, in which that quote is doubled.
  std::optional<std::string> Quoted(std::string_view quotes) {
    rest_ = rest();
    if (rest_.empty() || quotes.find(rest_.front()) == std::string_view::npos) return std::nullopt;
    std::string text;
    for (size_t at = 1; at < rest_.size(); text += rest_[at++]) {
      if (rest_[at] != rest_.front()) continue;
      ++at;
      if (at < rest_.size() && rest_[at] == rest_.front()) continue;
      rest_.remove_prefix(at);
      return text;
    }
    return std::nullopt;
  }

  Status Number(int32_t& number) {
    const std::string_view word = PeekWord();
    if (!absl::SimpleAtoi(word, &number)) return Expected("a number");
    rest_.remove_prefix(word.size());
    return {};
  }

  std::string_view PeekWord() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.substr(0, rest_.find_first_of(" \t\r\n,;()<>['`\""));
  }

  bool TakeWord(std::string_view word) {
    if (!absl::EqualsIgnoreCase(PeekWord(), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  Error Expected(std::string_view what) const {
    const std::string_view rest = absl::StripAsciiWhitespace(rest_);
    if (rest.empty()) return Error(ErrorCode::kInvalidTable, "expected {} at the end", what);
    return Error(ErrorCode::kInvalidTable, "expected {} at '{}'", what, rest.substr(0, 40));
  }

  std::string_view rest_;
};

}  // namespace

Result<DataType> ParseSqlType(std::string_view sql) {
  SqlReader reader(sql);
  WEIR_ASSIGN_OR_RETURN(DataType type, reader.Type(0));
  WEIR_RETURN_IF_ERROR(reader.End());
  return type;
}

Result<DataType> TakeSqlType(std::string_view& sql) {
  SqlReader reader(sql);
  Result<DataType> type = reader.Type(0);
  sql = reader.rest();
  return type;
}

Result<std::vector<Field>> ParseSqlColumns(std::string_view sql) {
  SqlReader reader(sql);
  WEIR_ASSIGN_OR_RETURN(std::vector<Field> columns, reader.Fields(/*named=*/true, 0));
  WEIR_RETURN_IF_ERROR(reader.End());
  return columns;
}

}  // namespace weir
