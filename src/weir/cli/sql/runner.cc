#include "weir/cli/sql/runner.h"

#include <atomic>
#include <csignal>

#include <absl/strings/str_split.h>
#include <arrow/record_batch.h>

#include "weir/cli/printer.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

std::atomic<bool> is_interrupted = false;

void OnInterrupt(int number) {
  if (!is_interrupted.exchange(true)) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

std::string CountOfRows(int64_t count) { return fmt::format("{} {}", count, count == 1 ? "row" : "rows"); }

void PrintText(Row row) {
  for (const std::string_view line : absl::StrSplit(row.front().bytes(), '\n', absl::SkipEmpty())) {
    std::puts(Printable(line).c_str());
  }
  std::fflush(stdout);
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action{};
  action.sa_handler = OnInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

bool TakeInterrupt() { return is_interrupted.exchange(false); }

Result<int64_t> Runner::Print(client::SqlResult& result) {
  const bool is_plain = result.is_text && format_ == "table";
  const std::unique_ptr<Printer> printer = Printer::Make(format_, result.columns);
  int64_t count = 0;
  Status status;
  while (!printer->closed()) {
    const auto rows = is_interrupted ? Error(ErrorCode::kNetwork, "the statement was cancelled") : result.Next();
    status = rows.status();
    if (!rows.ok() || !*rows) break;
    VisitRows(**rows, result.columns, [&](int64_t /*index*/, Row row) {
      is_plain ? PrintText(row) : printer->Add(row);
      return !printer->closed();
    });
    count += (*rows)->num_rows();
  }
  if (!is_plain) WEIR_RETURN_IF_ERROR(printer->Flush());
  WEIR_RETURN_IF_ERROR(status);
  return count;
}

Status Runner::Run(std::string_view statement, bool is_timed) {
  const MonotonicTime began = SystemClock().Monotonic();
  if (is_interrupted) return Error(ErrorCode::kNetwork, "the statement was cancelled");
  WEIR_ASSIGN_OR_RETURN(const auto result, session_.Run(statement, [] { return is_interrupted.load(); }));
  for (const std::string& warning : result->warnings) fmt::print(stderr, "warning: {}\n", warning);
  std::string summary = result->changed_rows ? CountOfRows(*result->changed_rows) + " changed" : "";
  if (!result->columns.empty()) {
    if (std::exchange(has_printed_, true) && !is_timed && format_ == "table") {
      std::puts("");
      std::fflush(stdout);
    }
    WEIR_ASSIGN_OR_RETURN(const int64_t count, Print(*result));
    if (is_timed && !result->is_text) summary = CountOfRows(count);
  }
  const std::chrono::duration<double> taken = SystemClock().Monotonic() - began;
  if (is_timed) summary = fmt::format("{} in {:.3f} s\n", summary.empty() ? "done" : summary, taken.count());
  if (!summary.empty()) fmt::print(stderr, "{}\n", summary);
  return {};
}

}  // namespace weir::cli
