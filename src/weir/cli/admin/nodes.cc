// The `weir admin` commands for a cluster's nodes.
#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "weir/base/settings.h"
#include "weir/cli/admin/subcommands.h"
#include "weir/cli/printer.h"

namespace weir::cli {
namespace {

using client::Admin;
using client::ServerTag;

// In the order of their enumerations.
constexpr std::array<std::string_view, 2> kTags = {"permanent-offline", "temporary-offline"};
constexpr std::array<std::string_view, 4> kHealth = {"green", "yellow", "red", "unknown"};

Status PrintNodes(const Admin& admin, const std::string& format) {
  WEIR_ASSIGN_OR_RETURN(const auto members, admin.ListMembers());
  const DataType text{TypeKind::kString};
  const DataType number{TypeKind::kBigInt};
  const auto printer = Printer::Make(format, {{"node", number},
                                              {"address", text},
                                              {"rack", text},
                                              {"state", text},
                                              {"coordinator", {TypeKind::kBoolean}},
                                              {"tag", text},
                                              {"replicas", number},
                                              {"leaders", number}});
  for (const client::MemberInfo& member : members) {
    const std::string address = format_as(member.address);
    printer->Add(std::array{Value::Integer(member.id.value), Value::Bytes(address),
                            member.rack ? Value::Bytes(*member.rack) : Value(),
                            Value::Bytes(member.alive ? "alive" : "dead"), Value::Integer(member.is_coordinator),
                            member.tag ? Value::Bytes(kTags[static_cast<size_t>(*member.tag)]) : Value(),
                            Value::Integer(member.replicas), Value::Integer(member.leaders)});
  }
  return printer->Flush();
}

Status PrintHealth(const Admin& admin, const std::string& format) {
  WEIR_ASSIGN_OR_RETURN(const client::ClusterHealth health, admin.Health());
  const DataType number{TypeKind::kInt};
  const auto printer = Printer::Make(format, {{"status", {TypeKind::kString}},
                                              {"buckets", number},
                                              {"led", number},
                                              {"replicas", number},
                                              {"in_sync", number}});
  printer->Add(std::array{Value::Bytes(kHealth[static_cast<size_t>(health.status)]), Value::Integer(health.buckets),
                          Value::Integer(health.led_buckets), Value::Integer(health.replicas),
                          Value::Integer(health.in_sync_replicas)});
  return printer->Flush();
}

Value OrNull(const std::string& words) { return words.empty() ? Value() : Value::Bytes(words); }

Status PrintTiering(const Admin& admin, const std::string& format) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::TieringInfo> nodes, admin.DescribeTiering());
  const DataType text{TypeKind::kString};
  const DataType number{TypeKind::kBigInt};
  const auto printer = Printer::Make(format, {{"node", number},
                                              {"store", text},
                                              {"rounds", number},
                                              {"failed_rounds", number},
                                              {"buckets_behind", number},
                                              {"offsets_behind", number},
                                              {"failure", text}});
  for (const client::TieringInfo& node : nodes) {
    printer->Add(std::array{Value::Integer(node.node.value), OrNull(node.store), Value::Integer(node.rounds),
                            Value::Integer(node.failed_rounds), Value::Integer(node.buckets_behind),
                            Value::Integer(node.offsets_behind), OrNull(node.failure)});
  }
  return printer->Flush();
}

Status PrintLake(const Admin& admin, const std::string& format) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::LakeInfo> tables, admin.DescribeLake());
  const DataType text{TypeKind::kString};
  const auto printer = Printer::Make(format, {{"table", text},
                                              {"format", text},
                                              {"tierer", text},
                                              {"snapshot", {TypeKind::kBigInt}},
                                              {"tiered_at", {.kind = TypeKind::kTimestampLtz, .precision = 3}},
                                              {"failure", text},
                                              {"warnings", text}});
  for (const client::LakeInfo& table : tables) {
    const std::string name = format_as(TablePath{table.database, table.table});
    const std::string warnings = fmt::to_string(fmt::join(table.warnings, ". "));
    printer->Add(std::array{Value::Bytes(name), Value::Bytes(table.format), OrNull(table.tierer),
                            table.snapshot ? Value::Integer(*table.snapshot) : Value(),
                            table.snapshot ? Value::Timestamp(table.tiered_ms, 0) : Value(), OrNull(table.failure),
                            OrNull(warnings)});
  }
  return printer->Flush();
}

Result<std::vector<NodeId>> ParseNodes(const std::vector<std::string>& texts) {
  std::vector<NodeId> nodes;
  for (const std::string& text : texts) {
    const Result<int64_t> id = ParseInteger(text, 0, INT32_MAX);
    if (!id.ok()) return UsageError(fmt::format("'{}' is not a node's id", text));
    nodes.emplace_back(static_cast<int32_t>(*id));
  }
  return nodes;
}

void AddTagging(Command command, decltype(&Admin::AddTag) by_node, decltype(&Admin::AddTagByRack) by_rack) {
  auto& name = command.Keep<std::string>();
  auto& ids = command.Keep<std::vector<std::string>>();
  auto& racks = command.Keep<std::vector<std::string>>();
  command.Add("TAG", name, "The tag").OneOf({kTags.begin(), kTags.end()}).Required();
  const Argument nodes_argument = command.Add("NODE", ids, "The nodes' ids");
  command.Add("--rack", racks, "Every node in this rack; may be repeated").Named("RACK").Excludes(nodes_argument);
  RunsOnServer(command, [&, by_node, by_rack](const Admin& admin) -> Status {
    const auto tag = static_cast<ServerTag>(std::ranges::find(kTags, name) - kTags.begin());
    if (!racks.empty()) return (admin.*by_rack)(racks, tag);
    if (ids.empty()) return UsageError("give a node's id, or --rack");
    WEIR_ASSIGN_OR_RETURN(const std::vector<NodeId> nodes, ParseNodes(ids));
    return (admin.*by_node)(nodes, tag);
  });
}

}  // namespace

void AddNodeCommands(Command admin) {
  PrintsFromServer(admin.Subcommand("nodes", "List the nodes, alive or dead, with what they hold"), PrintNodes);
  PrintsFromServer(admin.Subcommand("health", "Show whether every bucket is led and every replica in sync"),
                   PrintHealth);
  PrintsFromServer(admin.Subcommand("tiering", "Show how each node's uploads to remote storage are going"),
                   PrintTiering);
  PrintsFromServer(admin.Subcommand("lake", "Show how each table's tiering to the lake is going"), PrintLake);
  AddTagging(admin.Subcommand("tag", "Mark nodes as going offline"), &Admin::AddTag, &Admin::AddTagByRack);
  AddTagging(admin.Subcommand("untag", "Take a tag off nodes"), &Admin::RemoveTag, &Admin::RemoveTagByRack);
  RunsOnNode(admin.Subcommand("forget", "Take a dead node that holds nothing off the list"), &Admin::ForgetMember);
}

}  // namespace weir::cli
