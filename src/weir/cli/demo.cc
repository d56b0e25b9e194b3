#include "weir/cli/demo.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <thread>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "weir/base/logging.h"
#include "weir/client/admin.h"
#include "weir/client/table.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/sql_text.h"

namespace weir::cli {
namespace {

constexpr Milliseconds kOrderInterval{250};

struct Product {
  std::string_view name;
  int64_t cents;
};
constexpr Product kProducts[] = {{"kettle", 3490}, {"lantern", 2250}, {"compass", 1575}, {"tent", 18900},
                                 {"rope", 1299},   {"paddle", 5400},  {"flask", 1950},   {"map", 825}};
constexpr std::string_view kCities[] = {"Lisbon", "Oslo", "Nairobi", "Osaka", "Lima", "Toronto", "Perth", "Pune"};

TableDescriptor OrdersTable() {
  return {.schema = {.columns = *ParseSqlColumns("order_id BIGINT, placed_at TIMESTAMP_LTZ(3), city STRING, "
                                                 "product STRING, quantity INT, amount DECIMAL(10, 2)")},
          .comment = "Made-up orders",
          .bucket_count = 1};
}

// The server adds each order to its product's totals.
TableDescriptor SalesTable() {
  return {.schema = {.columns = *ParseSqlColumns("product STRING, orders BIGINT, revenue DECIMAL(18, 2), "
                                                 "last_order_at TIMESTAMP_LTZ(3)"),
                     .primary_key = {"product"},
                     .aggregates = {{"orders", {"sum"}}, {"revenue", {"sum"}}}},
          .comment = "Running totals of the made-up orders",
          .bucket_count = 1,
          .properties = {{"table.merge-engine", "aggregation"}}};
}

// One of the demo's tables, written a row at a time.
class Feed {
 public:
  static Result<Feed> Open(const client::Connection& connection, const TablePath& path, const TableDescriptor& wanted) {
    const client::Admin admin(connection);
    Status created = admin.CreateDatabase(path.database);
    if (created.ok() || created.error().code() == ErrorCode::kDatabaseAlreadyExist)
      created = admin.CreateTable(path, wanted);
    if (!created.ok() && created.error().code() != ErrorCode::kTableAlreadyExist) return created.error();

    WEIR_ASSIGN_OR_RETURN(const client::Table table, client::Table::Open(connection, path));
    if (table.info().descriptor.comment != wanted.comment) {
      return Error(ErrorCode::kTableAlreadyExist, "{} exists and is not the demo's table", path);
    }
    client::WriterOptions options;
    for (const Field& column : wanted.schema.columns) options.columns.push_back(column.name);
    Feed feed;
    feed.rows_ = ArrowRowWriter::Make(wanted.schema.columns);
    WEIR_ASSIGN_OR_RETURN(feed.writer_, table.NewWriter(options));
    return feed;
  }

  Status Write(Row row) {
    rows_->Add(row);
    WEIR_ASSIGN_OR_RETURN(const auto batch, rows_->Finish());
    WEIR_RETURN_IF_ERROR(writer_->Write(*batch));
    return writer_->Flush();
  }

 private:
  std::unique_ptr<ArrowRowWriter> rows_;
  std::unique_ptr<client::Writer> writer_;
};

class Shop final : public Demo {
 public:
  Shop(Feed orders, Feed sales, int64_t orders_so_far)
      : orders_(std::move(orders)), sales_(std::move(sales)), last_order_(orders_so_far), random_(orders_so_far) {}

  Status Sell(const Product& product) {
    const int64_t quantity = 1 + static_cast<int64_t>(random_() % 3);
    const Value now = Value::Timestamp(ToEpochMillis(SystemClock().Now()), 0);
    const Value name = Value::Bytes(product.name);
    const Value amount = Value::Decimal(quantity * product.cents);
    const Value city = Value::Bytes(kCities[random_() % std::size(kCities)]);
    WEIR_RETURN_IF_ERROR(
        orders_.Write(std::array{Value::Integer(++last_order_), now, city, name, Value::Integer(quantity), amount}));
    return sales_.Write(std::array{name, Value::Integer(1), amount, now});
  }

  void KeepSelling() {
    seller_ = std::jthread([this](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any stopped;
      while (!stopped.wait_for(lock, stop, kOrderInterval, [&] { return stop.stop_requested(); })) {
        const Status sold = Sell(kProducts[random_() % std::size(kProducts)]);
        if (!sold.ok()) return LogWarning("the demo has stopped: {}", sold.error().message());
      }
    });
  }

 private:
  Feed orders_;
  Feed sales_;
  int64_t last_order_;
  std::mt19937_64 random_;
  std::jthread seller_;
};

// How to run this program from any shell.
std::string ProgramName() {
  std::error_code ignored;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", ignored);
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : absl::StrSplit(folders == nullptr ? "" : folders, ':')) {
    if (std::filesystem::equivalent(std::filesystem::path(folder) / "weir", self, ignored) && folder.starts_with('/'))
      return "weir";
  }
  const std::string path = self.empty() ? "weir" : self.string();
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("/._-").find(letter) != std::string_view::npos;
  };
  return std::ranges::all_of(path, is_plain) ? path : "'" + absl::StrReplaceAll(path, {{"'", R"('\'')"}}) + "'";
}

void PrintSuggestions(const Address& server) {
  const char* quote = server.host.find(':') == std::string::npos ? "" : "'";
  fmt::print(stderr,
             "\nMade-up orders are flowing into the log table demo.orders, and their totals into the primary-key\n"
             "table demo.sales. In another terminal, watch the orders, look up a total, and see the totals change:\n\n"
             "  {0} tail demo.orders --follow --limit 20 --server {1}\n"
             "  {0} get demo.sales product={2} --server {1}\n"
             "  {0} tail demo.sales --from latest --follow --limit 10 --server {1}\n\n",
             ProgramName(), fmt::format("{0}{1}{0}", quote, server), kProducts[0].name);
}

}  // namespace

Result<std::unique_ptr<Demo>> StartDemo(const OwnAddress& own, const Address& server) {
  const TablePath orders_path{"demo", "orders"};
  // Retries would only hold up the server's exit.
  const client::ConnectionOptions options{.retry_timeout = std::chrono::seconds(2), .security = own.security};
  WEIR_ASSIGN_OR_RETURN(const auto connection, client::Connection::Open(format_as(own.address), options));
  WEIR_ASSIGN_OR_RETURN(Feed orders, Feed::Open(connection, orders_path, OrdersTable()));
  WEIR_ASSIGN_OR_RETURN(Feed sales, Feed::Open(connection, {"demo", "sales"}, SalesTable()));
  WEIR_ASSIGN_OR_RETURN(const auto ends,
                        client::Admin(connection).ListOffsets(orders_path, client::LogPosition::Latest()));

  auto shop = std::make_unique<Shop>(std::move(orders), std::move(sales), ends.begin()->second.value);
  for (const Product& product : kProducts) WEIR_RETURN_IF_ERROR(shop->Sell(product));
  shop->KeepSelling();
  PrintSuggestions(server);
  return shop;
}

}  // namespace weir::cli
