#include "weir/cli/printer.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kWriteBytes = 64 * kKiB;

class JsonPrinter final : public Printer {
 public:
  explicit JsonPrinter(std::vector<Field> columns) : row_{.kind = TypeKind::kRow, .children = std::move(columns)} {}

 private:
  void Format(Row row, std::string& out) override {
    AppendJson(Value::Items(row), row_, out);
    out += '\n';
  }

  DataType row_;
};

class CsvPrinter final : public Printer {
 public:
  explicit CsvPrinter(std::vector<Field> columns) : columns_(std::move(columns)) {
    for (const Field& column : columns_) {
      if (!header_.empty()) header_ += ',';
      AppendField(column.name, header_);
    }
    header_ += '\n';
  }

 private:
  // Quotes also tell text from what `weir load` reads as null.
  static void AppendField(std::string_view text, std::string& out) {
    const auto is_special = [](char letter) {
      return letter == ',' || letter == '"' || letter == '\n' || letter == '\r';
    };
    if (!text.empty() && text != "NA" && std::ranges::none_of(text, is_special)) {
      out += text;
      return;
    }
    out += '"';
    for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
    out += '"';
  }

  void Format(Row row, std::string& out) override {
    Release(out);
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) out += ',';
      if (row[i].is_null()) continue;
      field_.clear();
      AppendText(row[i], columns_[i].type, field_);
      AppendField(field_, out);
    }
    out += '\n';
  }

  void Release(std::string& out) override { out += std::exchange(header_, ""); }

  std::vector<Field> columns_;
  std::string header_;
  std::string field_;
};

// Rows are held back a page at a time to find the widths, which never shrink.
class TablePrinter final : public Printer {
 public:
  explicit TablePrinter(std::vector<Field> columns) : columns_(std::move(columns)), widths_(columns_.size()) {
    for (const Field& column : columns_) Hold(column.name);
  }

 private:
  static constexpr size_t kPageRows = 1000;
  static constexpr size_t kMaxPaddedWidth = 80;

  static size_t Width(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
  }

  void Hold(std::string_view text) {
    size_t& width = widths_[cells_.size() % columns_.size()];
    width = std::clamp(Width(cells_.emplace_back(Printable(text))), width, kMaxPaddedWidth);
    held_bytes_ += text.size();
  }

  void Format(Row row, std::string& out) override {
    for (size_t i = 0; i < row.size(); ++i) {
      std::string text = row[i].is_null() ? "NULL" : "";
      if (!row[i].is_null()) AppendText(row[i], columns_[i].type, text);
      Hold(text);
    }
    if (cells_.size() >= kPageRows * columns_.size() || held_bytes_ >= kMiB) Release(out);
  }

  void Release(std::string& out) override {
    for (size_t first = 0; first < cells_.size(); first += columns_.size()) {
      AppendLine(std::span(cells_).subspan(first, columns_.size()), out);
      if (std::exchange(ruled_, true)) continue;
      std::vector<std::string> rule;
      rule.reserve(widths_.size());
      for (const size_t width : widths_) rule.emplace_back(width, '-');
      AppendLine(rule, out);
    }
    cells_.clear();
    held_bytes_ = 0;
  }

  void AppendLine(std::span<const std::string> cells, std::string& out) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t padding = widths_[i] - std::min(widths_[i], Width(cells[i]));
      const bool to_the_right = IsNumber(columns_[i].type.kind);
      out.append((i > 0 ? 2 : 0) + (to_the_right ? padding : 0), ' ');
      out += cells[i];
      if (!to_the_right && i + 1 < cells.size()) out.append(padding, ' ');
    }
    out += '\n';
  }

  std::vector<Field> columns_;
  std::vector<size_t> widths_;
  std::vector<std::string> cells_;
  size_t held_bytes_ = 0;
  bool ruled_ = false;
};

}  // namespace

void AddFormatOption(Command command, std::string& format) {
  format = "table";
  command.Add("--format", format, "How to print the result; json is one object a line").OneOf({"table", "csv", "json"});
}

std::unique_ptr<Printer> Printer::Make(const std::string& format, std::vector<Field> columns) {
  if (format == "json") return std::make_unique<JsonPrinter>(std::move(columns));
  if (format == "csv") return std::make_unique<CsvPrinter>(std::move(columns));
  return std::make_unique<TablePrinter>(std::move(columns));
}

void Printer::Add(Row row) {
  Format(row, pending_);
  if (pending_.size() >= kWriteBytes) Write();
}

Status Printer::Flush() {
  Release(pending_);
  Write();
  // With nothing to write, only this shows that a pipe has lost its reader.
  pollfd output{.fd = STDOUT_FILENO};
  if (poll(&output, 1, 0) > 0) closed_ = true;
  return status_;
}

void Printer::Write() {
  for (std::string_view rest = pending_; !rest.empty() && !closed_;) {
    const ssize_t written = write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      closed_ = true;
      if (errno != EPIPE) status_ = Error(ErrorCode::kStorage, "cannot write the output: {}", std::strerror(errno));
    }
  }
  pending_.clear();
}

}  // namespace weir::cli
