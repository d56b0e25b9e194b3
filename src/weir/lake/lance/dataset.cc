#include "weir/lake/lance/dataset.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "weir/lake/files/arrow_result.h"
#include "weir/record/arrow_bridge.h"

namespace weir::lake::lance {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kVersions = "_versions";
constexpr std::string_view kTransactions = "_transactions";
constexpr std::string_view kData = "data";
constexpr std::string_view kHint = "latest_version_hint.json";
constexpr std::string_view kUserProperty = "commit-user";
constexpr size_t kCopyBytes = 4 * kMiB;

// `rows` may be null, to send the columns alone.
Result<Json> CallWith(Conversation& conversation, std::string_view method, Json arguments,
                      const std::shared_ptr<arrow::Schema>& columns, const arrow::RecordBatch* rows) {
  WEIR_ASSIGN_OR_RETURN(const auto sink, FromArrow(arrow::io::BufferOutputStream::Create()));
  WEIR_ASSIGN_OR_RETURN(const auto writer, FromArrow(arrow::ipc::MakeStreamWriter(sink, columns)));
  if (rows != nullptr) WEIR_RETURN_IF_ERROR(FromArrow(writer->WriteRecordBatch(*rows)));
  WEIR_RETURN_IF_ERROR(FromArrow(writer->Close()));
  WEIR_ASSIGN_OR_RETURN(const auto bytes, FromArrow(sink->Finish()));
  return conversation.Call(method, std::move(arguments), std::string_view(*bytes));
}

Result<Json> CallWith(Conversation& conversation, std::string_view method, Json arguments, const TableInfo& table) {
  return CallWith(conversation, method, std::move(arguments), ToArrowSchema(table.schema().columns), nullptr);
}

Json MarksOf(const std::string& offsets_path) {
  return {{"properties", {{kUserProperty, kCommitUser}, {kOffsetsProperty, offsets_path}}}};
}

// It is kept with the schema: that is written with the first version, and Fluss's job carries it over.
Json MetadataOf(const Owner& owner) { return {{kOwnerProperty, owner.ToText()}}; }

// Lance used to name a manifest for its version, and now counts down so that the newest is listed first.
std::optional<int64_t> VersionOfManifest(std::string_view name) {
  uint64_t number = 0;
  if (!absl::ConsumeSuffix(&name, ".manifest") || !absl::SimpleAtoi(name, &number)) return std::nullopt;
  return std::min(number, UINT64_MAX - number);
}

Error Overtaken(const Location& folder) {
  return Error(ErrorCode::kStorage, "another writer has committed to {}", folder.uri());
}

Status Copy(const Location& from, uint64_t size_bytes, const Location& to) {
  WEIR_ASSIGN_OR_RETURN(const auto upload, to.Create());
  for (uint64_t position = 0; position < size_bytes; position += kCopyBytes) {
    WEIR_ASSIGN_OR_RETURN(const Buffer part,
                          from.Read(size_bytes, position, std::min(kCopyBytes, size_bytes - position)));
    WEIR_RETURN_IF_ERROR(upload->Write(part.view()));
  }
  return upload->Finish();
}

class Scanner final : public HistoryReader {
 public:
  explicit Scanner(Conversation conversation) : conversation_(std::move(conversation)) {}

  Result<std::optional<Rows>> Next() override {
    WEIR_RETURN_IF_ERROR(conversation_.Call("next_rows", {}));
    const auto bytes = arrow::Buffer::FromString(conversation_.TakeRows());
    if (bytes->size() == 0) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(
        const auto reader,
        FromArrow(arrow::ipc::RecordBatchStreamReader::Open(std::make_shared<arrow::io::BufferReader>(bytes))));
    Rows next;
    WEIR_ASSIGN_OR_RETURN(next.changes.rows, FromArrow(reader->Next()));
    next.changes.types.assign(next.changes.rows->num_rows(), ChangeType::kAppend);
    return next;
  }

 private:
  Conversation conversation_;
};

}  // namespace

Result<std::vector<Misfits>> Draft::Write(const arrow::RecordBatch& rows) {
  WEIR_ASSIGN_OR_RETURN(const Json reply, CallWith(conversation_, "write", {}, rows.schema(), &rows));
  WEIR_RETURN_IF_ERROR(CopyFiles(reply));
  std::vector<Misfits> misfits;
  for (const Json& each : reply.at("misfits")) {
    misfits.push_back({each.at("column"), each.at("count"), each.at("first_row")});
  }
  return misfits;
}

Status Draft::Create(const TableInfo& table, const Vectors& vectors) {
  return Publish(CallWith(conversation_, "create", {{"vectors", vectors}, {"metadata", MetadataOf(owner_)}}, table));
}

Status Draft::Adopt() { return Publish(conversation_.Call("adopt", {{"metadata", MetadataOf(owner_)}})); }

Status Draft::AddColumns(const TableInfo& table, const Vectors& vectors) {
  return Publish(CallWith(conversation_, "add_columns", {{"vectors", vectors}}, table));
}

Status Draft::Append(const std::string& offsets_path) {
  return Publish(conversation_.Call("append", MarksOf(offsets_path)));
}

Result<bool> Draft::Compact(const std::string& offsets_path) {
  const Result<Json> reply = conversation_.Call("compact", MarksOf(offsets_path));
  if (reply.ok() && reply->empty()) return false;
  WEIR_RETURN_IF_ERROR(Publish(reply));
  return true;
}

Status Draft::CopyFiles(const Json& reply) const {
  for (const Json& file : reply.at("files")) {
    const std::string path = file.at("path");
    WEIR_RETURN_IF_ERROR(Copy(stage_ / path, file.at("bytes"), folder_ / path));
  }
  return {};
}

// That a manifest's name is free is not enough: its version may have expired, or the folder be a new table's.
Status Draft::CheckLatestIs(int64_t version) {
  WEIR_ASSIGN_OR_RETURN(const Json latest, conversation_.Call("latest", {{"owner_key", kOwnerProperty}}));
  const bool is_ours = latest.at("owner").is_null() || latest.at("owner") == owner_.ToText();
  if (!is_ours || latest.at("version") != version) return Overtaken(folder_);
  return {};
}

Status Draft::Publish(const Result<Json>& reply) {
  WEIR_RETURN_IF_ERROR(reply.status());
  WEIR_RETURN_IF_ERROR(CopyFiles(*reply));
  const std::string name = reply->at("manifest");
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> manifest, (stage_ / name).Get());
  if (!manifest) return Error(ErrorCode::kStorage, "the Lance worker has ended");

  const bool has_base = version_ > 1;
  if (has_base) WEIR_RETURN_IF_ERROR(CheckLatestIs(version_ - 1));
  WEIR_ASSIGN_OR_RETURN(const bool is_first, (folder_ / name).PutIfAbsent(manifest->view()));
  if (!is_first) return Overtaken(folder_);
  if (has_base) WEIR_RETURN_IF_ERROR(CheckLatestIs(version_));
  return (folder_ / kVersions / kHint).Replace(Json{{"version", version_}}.dump());
}

Result<std::optional<Survey>> Dataset::Inspect(const TableInfo& table, const Vectors& vectors) const {
  WEIR_ASSIGN_OR_RETURN(const auto versions, ListVersions());
  if (versions.empty()) return std::nullopt;
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, Load(versions.rbegin()->first));
  WEIR_ASSIGN_OR_RETURN(const Json found,
                        CallWith(conversation, "survey", {{"vectors", vectors}, {"owner_key", kOwnerProperty}}, table));
  Survey survey{.version = versions.rbegin()->first,
                .occupant = {.has_snapshot = found.at("has_rows"), .has_same_layout = found.at("has_same_layout")},
                .lacks_columns = found.at("lacks_columns"),
                .lengths = found.at("lengths")};
  if (found.at("owner").is_string()) survey.occupant.owner = found.at("owner").get<std::string>();
  return survey;
}

Result<std::optional<TieredSnapshot>> Dataset::FindLastTiered(int64_t up_to_version) const {
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, Load(up_to_version));
  WEIR_ASSIGN_OR_RETURN(const Json found,
                        conversation.Call("find_commit", {{"having", {{kUserProperty, kCommitUser}}}}));
  if (found.empty()) return std::nullopt;
  return TieredSnapshot{SnapshotId(found.at("version").get<int64_t>()),
                        found.at("properties").value(kOffsetsProperty, "")};
}

Result<Draft> Dataset::Begin(const Owner& owner, int64_t base) const {
  const bool is_new = base == 0;
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, is_new ? tools_.worker.Connect() : Load(base));
  const Json arguments = {
      {"name", FileNames(owner, base + 1).Next()}, {"buffer_bytes", tools_.buffer_bytes}, {"is_new", is_new}};
  WEIR_ASSIGN_OR_RETURN(const Json stage, conversation.Call("begin", arguments));
  return Draft(std::move(conversation), tools_.stages / stage.value("folder", ""), folder_, owner, base + 1);
}

Result<std::unique_ptr<HistoryReader>> Dataset::Scan(const TableInfo& table, int64_t version) const {
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, Load(version));
  WEIR_RETURN_IF_ERROR(CallWith(conversation, "begin_scan", {}, table));
  return std::make_unique<Scanner>(std::move(conversation));
}

Result<DatedVersion> Dataset::Expire(int64_t below_version, WallTime made_by) const {
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, Load(std::nullopt));
  WEIR_ASSIGN_OR_RETURN(const Json oldest, conversation.Call("expire", {{"below_version", below_version},
                                                                        {"made_by_millis", ToEpochMillis(made_by)}}));
  return DatedVersion{oldest.at("version"), FromEpochMillis(oldest.at("millis"))};
}

Status Dataset::RemoveOrphans(const Owner& owner, int64_t reached_version) const {
  const auto settled_version = [&](const ObjectInfo& file) {
    const int64_t version = FileNames::VersionOf(owner, file.name).value_or(INT64_MAX);
    return version <= reached_version ? std::optional(version) : std::nullopt;
  };
  std::vector<std::string> suspects;
  WEIR_ASSIGN_OR_RETURN(const auto data_files, (folder_ / kData).List());
  for (const ObjectInfo& file : data_files) {
    if (settled_version(file)) suspects.push_back(fmt::format("{}/{}", kData, file.name));
  }
  // A version has one transaction file, whose name starts with the version before. Sparing those that have no rival
  // saves reading every manifest.
  WEIR_ASSIGN_OR_RETURN(const auto versions, ListVersions());
  WEIR_ASSIGN_OR_RETURN(const auto transactions, (folder_ / kTransactions).List());
  const auto base_of = [](const ObjectInfo& file) { return file.name.substr(0, file.name.find('-')); };
  std::map<std::string, int> attempts;
  for (const ObjectInfo& file : transactions) ++attempts[base_of(file)];
  for (const ObjectInfo& file : transactions) {
    const std::optional<int64_t> version = settled_version(file);
    if (version && (attempts[base_of(file)] > 1 || !versions.contains(*version))) {
      suspects.push_back(fmt::format("{}/{}", kTransactions, file.name));
    }
  }
  if (suspects.empty()) return {};

  WEIR_ASSIGN_OR_RETURN(Conversation conversation, Load(std::nullopt));
  WEIR_ASSIGN_OR_RETURN(const Json unused, conversation.Call("find_unused", {{"paths", suspects}}));
  for (const Json& path : unused.at("paths")) WEIR_RETURN_IF_ERROR((folder_ / path.get<std::string>()).Remove());
  return {};
}

// The newest manifest goes last, since it tells whoever comes after a crash whose the rest is.
Status Dataset::MoveTo(const Dataset& target) const {
  WEIR_ASSIGN_OR_RETURN(const auto entries, folder_.List());
  for (const ObjectInfo& entry : entries) {
    if (entry.name != kVersions) WEIR_RETURN_IF_ERROR((folder_ / entry.name).MoveTo(target.folder_ / entry.name));
  }
  WEIR_RETURN_IF_ERROR((folder_ / kVersions / kHint).Remove());
  WEIR_ASSIGN_OR_RETURN(const auto versions, ListVersions());
  for (const auto& [version, name] : versions) {
    WEIR_RETURN_IF_ERROR((folder_ / kVersions / name).MoveTo(target.folder_ / kVersions / name));
  }
  return {};
}

Result<Conversation> Dataset::Load(std::optional<int64_t> version) const {
  WEIR_ASSIGN_OR_RETURN(Conversation conversation, tools_.worker.Connect());
  const Json arguments = {
      {"uri", address_.uri}, {"options", address_.storage_options}, {"version", version ? Json(*version) : Json()}};
  WEIR_RETURN_IF_ERROR(conversation.Call("load", arguments));
  return conversation;
}

Result<std::map<int64_t, std::string>> Dataset::ListVersions() const {
  WEIR_ASSIGN_OR_RETURN(const auto files, (folder_ / kVersions).List());
  std::map<int64_t, std::string> versions;
  for (const ObjectInfo& file : files) {
    if (const std::optional<int64_t> version = VersionOfManifest(file.name)) versions.emplace(*version, file.name);
  }
  return versions;
}

}  // namespace weir::lake::lance
