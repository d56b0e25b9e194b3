#include "weir/lake/hudi/timeline.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "weir/lake/file_names.h"
#include "weir/lake/files/avro.h"
#include "weir/lake/hudi/java_properties.h"
#include "weir/lake/hudi/layout.h"

namespace weir::lake::hudi {
namespace {

constexpr std::string_view kTimelineFolder = ".hoodie/timeline";
constexpr std::string_view kStagedFolder = ".hoodie/.weir/staged";
constexpr std::string_view kStagedEntrySuffix = ".entry";
constexpr int kClaimFormat = 1;
// Enough that a listing, which is not atomic, finds a recent one.
constexpr int64_t kKeptClaims = 4;

Instant InstantOf(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  int64_t digits = static_cast<int>(date.year());
  for (const int64_t two :
       std::initializer_list<int64_t>{static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                                      clock.hours().count(), clock.minutes().count(), clock.seconds().count()}) {
    digits = (digits * 100) + two;
  }
  return Instant((digits * 1000) + clock.subseconds().count());
}

WallTime TimeOf(Instant instant) {
  int64_t digits = instant.value;
  const auto take = [&digits](int base) { return static_cast<int>(std::exchange(digits, digits / base) % base); };
  Milliseconds of_day(take(1000));
  of_day += std::chrono::seconds(take(100));
  of_day += std::chrono::minutes(take(100));
  of_day += std::chrono::hours(take(100));
  const std::chrono::day day(take(100));
  const std::chrono::month month(take(100));
  return std::chrono::sys_days(std::chrono::year(take(10'000)) / month / day) + of_day;
}

// Instants rise even if the clock does not.
Instant InstantAfter(Instant earlier, WallTime now) {
  return InstantOf(now) > earlier ? InstantOf(now) : InstantOf(TimeOf(earlier) + Milliseconds(1));
}

}  // namespace

std::optional<Action> Action::Parse(std::string_view file_name) {
  const std::vector<std::string_view> parts = absl::StrSplit(file_name, absl::ByAnyChar("_."));
  Action action{.replaces = parts.back() == "replacecommit"};
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &action.instant.value) ||
      !absl::SimpleAtoi(parts[1], &action.completed.value) || action.FileName() != file_name) {
    return std::nullopt;
  }
  return action;
}

std::string Action::FileName() const {
  return fmt::format("{}_{}.{}", instant, completed, replaces ? "replacecommit" : "commit");
}

Location Action::In(const Location& table) const { return table / kTimelineFolder / FileName(); }

Result<Actions> Actions::List(const Location& table) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, (table / kTimelineFolder).List());
  Actions actions;
  for (const ObjectInfo& file : files) {
    if (const std::optional<Action> action = Action::Parse(file.name)) actions.all.push_back(*action);
    Instant saved;
    if (!actions.first_savepoint && file.name.ends_with(".savepoint") &&
        absl::SimpleAtoi(file.name.substr(0, file.name.find_first_of("_.")), &saved.value)) {
      actions.first_savepoint = saved;
    }
  }
  return actions;
}

std::string Timeline::Claim::Encode() const {
  Json json = {{"version", kClaimFormat}, {"entry", action.FileName()}, {"staged", staged}};
  if (tiered) json["tiered"] = {{"instant", tiered->id.value}, {"offsets", tiered->offsets_path}};
  return json.dump();
}

Result<Timeline::Claim> Timeline::Claim::Decode(int64_t version, std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  return ReadingJson("the claim", [&]() -> Result<Claim> {
    if (json.at("version") != kClaimFormat) {
      return Error(ErrorCode::kCorruptRecord, "its format is {}, and this Weir reads {}", json.at("version").dump(),
                   kClaimFormat);
    }
    const std::optional<Action> action = Action::Parse(json.at("entry").get<std::string>());
    if (!action) return Error(ErrorCode::kCorruptRecord, "it names no entry of a timeline");
    Claim claim{version, *action, json.at("staged")};
    if (const auto marks = json.find("tiered"); marks != json.end()) {
      claim.tiered = TieredSnapshot{Instant(marks->at("instant").get<int64_t>()), marks->at("offsets")};
    }
    return claim;
  });
}

Result<Timeline> Timeline::Load(const Location& table, const Owner& owner) {
  Timeline timeline(table, owner);
  Claim& head = timeline.head_;
  Actions& actions = timeline.actions_;
  // In this order, an entry that is newer than the last claim had none.
  WEIR_ASSIGN_OR_RETURN(actions, Actions::List(table));
  WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> claims, timeline.ListClaims());
  if (!claims.empty()) {
    const Location file = timeline.ClaimFile(claims.back());
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> text, file.Get());
    if (!text) return timeline.Overtaken();
    Result<Claim> claim = Claim::Decode(claims.back(), text->view());
    if (!claim.ok()) return claim.error().In("{}", file.uri());
    if (FileNames::VersionOf(owner, claim->staged) != claim->version || claim->staged.find('/') != std::string::npos) {
      return Error(ErrorCode::kCorruptRecord, "{} names files that are not its own", file.uri());
    }
    head = *std::move(claim);
  }
  if (!actions.all.empty() && (claims.empty() || actions.all.back().instant > head.action.instant)) {
    return Error(ErrorCode::kCorruptRecord, "{} is a commit that Weir did not make, and it must be the only writer",
                 actions.all.back().In(table).uri());
  }
  if (claims.empty() || (!actions.all.empty() && actions.all.back() == head.action)) return timeline;

  WEIR_RETURN_IF_ERROR(timeline.Publish());
  WEIR_ASSIGN_OR_RETURN(actions, Actions::List(table));
  if (!actions.all.empty() && actions.all.back() == head.action) return timeline;
  if (!actions.all.empty() && actions.all.back().instant > head.action.instant) return timeline.Overtaken();
  return Error(ErrorCode::kCorruptRecord, "{} is missing", head.action.In(table).uri());
}

Draft Timeline::Begin(WallTime now) const {
  const int64_t version = head_.version + 1;
  const std::string name = FileNames(owner_, version).Next();
  return {version, head_.version == 0 ? InstantOf(now) : InstantAfter(head_.action.completed, now), name, Staged(name)};
}

Status Timeline::Commit(const Draft& draft, std::string_view metadata, bool replaces,
                        const std::optional<std::string>& offsets_path, WallTime now) {
  WEIR_CHECK(draft.version == head_.version + 1);
  // A rival of our own kind loses its claim, but only this shows a commit by another program.
  WEIR_ASSIGN_OR_RETURN(Actions listed, Actions::List(table_));
  if (listed.all.empty() ? head_.version > 0 : listed.all.back() != head_.action) return Overtaken();
  actions_ = std::move(listed);

  const Claim claim{draft.version,
                    {draft.instant, InstantAfter(draft.instant, now), replaces},
                    draft.name,
                    offsets_path ? TieredSnapshot{draft.instant, *offsets_path} : head_.tiered};
  WEIR_RETURN_IF_ERROR(Staged(draft.name + std::string(kStagedEntrySuffix)).Put(metadata));
  WEIR_RETURN_IF_ERROR(Win(claim));
  head_ = claim;
  actions_.all.push_back(claim.action);
  return Publish();
}

// A claim's name can also be free because it was removed long ago, or because the table has been set aside. Then it is
// not the last of the claims, or it has none before it.
Status Timeline::Win(const Claim& claim) {
  WEIR_ASSIGN_OR_RETURN(const bool is_created, ClaimFile(claim.version).PutIfAbsent(claim.Encode()));
  if (!is_created) return Overtaken();
  WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> claims, ListClaims());
  if (claims.empty() || claims.back() != claim.version) return Overtaken();
  if (claim.version > 1 && !std::ranges::binary_search(claims, claim.version - 1)) return Overtaken();
  if (claim.version == 1) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> config, (table_ / kConfigFile).Get());
    if (!config || ParseProperties(config->view())[std::string(kOwnerProperty)] != owner_.ToText()) return Overtaken();
  }
  for (const int64_t version : claims) {
    if (version <= claim.version - kKeptClaims) WEIR_RETURN_IF_ERROR(ClaimFile(version).Remove());
  }
  return {};
}

Status Timeline::Publish() const {
  WEIR_RETURN_IF_ERROR(Staged(head_.staged).MoveTo(table_));
  return Staged(head_.staged + std::string(kStagedEntrySuffix)).MoveTo(head_.action.In(table_));
}

Status Timeline::Trim(Instant horizon, size_t kept) {
  std::vector<Action>& all = actions_.all;
  // Oldest first, since readers would take a gap for a commit that failed.
  while (all.size() > kept && all.front().instant < horizon) {
    WEIR_RETURN_IF_ERROR(all.front().In(table_).Remove());
    all.erase(all.begin());
  }
  return {};
}

Status Timeline::RemoveOrphans() const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> drafts, (table_ / kStagedFolder).List());
  for (const ObjectInfo& draft : drafts) {
    const std::optional<int64_t> version = FileNames::VersionOf(owner_, draft.name);
    if (!version || *version > head_.version) continue;
    if (!draft.name.ends_with(kStagedEntrySuffix)) {
      WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, Staged(draft.name).ListAll());
      for (const ObjectInfo& file : files) WEIR_RETURN_IF_ERROR((Staged(draft.name) / file.name).Remove());
    }
    WEIR_RETURN_IF_ERROR(Staged(draft.name).Remove());
  }
  return {};
}

Location Timeline::Staged(std::string_view name) const { return table_ / kStagedFolder / name; }
Location Timeline::Claims() const { return table_ / fmt::format(".hoodie/.weir/claims-{}", owner_.table); }
Location Timeline::ClaimFile(int64_t version) const { return Claims() / fmt::format("{:016}", version); }

Result<std::vector<int64_t>> Timeline::ListClaims() const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, Claims().List());
  std::vector<int64_t> versions;
  for (const ObjectInfo& file : files) {
    if (int64_t version = 0; absl::SimpleAtoi(file.name, &version)) versions.push_back(version);
  }
  return versions;
}

Error Timeline::Overtaken() const {
  return Error(ErrorCode::kStorage, "another writer has changed the Hudi table {}", table_.uri());
}

}  // namespace weir::lake::hudi
