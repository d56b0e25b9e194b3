// lake/storage/settings.h: the server's `datalake.FORMAT.*` settings, which have the names of each format's own
// library.
#pragma once

#include "weir/base/settings.h"
#include "weir/remote/store_settings.h"
#include "weir/schema/table_options.h"

namespace weir::lake {

// In all of these, `settings` lack the prefix `datalake.FORMAT.`.

// The credentials among them, in any format's spelling, over those of the server's remote storage.
Result<StoreSettings> StoreSettingsOf(const Properties& settings, StoreSettings fallback);

// With what a client's catalogue needs and the operator left out, such as `metastore` or `type`. With no warehouse and
// no external catalogue, the warehouse is `default_warehouse`; if that is absent too, it fails with
// kLakeStorageNotConfigured and names the setting.
Result<Properties> WithDefaults(LakeFormat format, Properties settings,
                                const std::optional<std::string>& default_warehouse);
// Of settings with their defaults. Nothing if an external catalogue decides where tables go.
std::optional<std::string> WarehouseOf(LakeFormat format, const Properties& settings);

// Whether its value must never reach a client, a log or a listing.
bool IsSecretSetting(std::string_view name);

}  // namespace weir::lake
