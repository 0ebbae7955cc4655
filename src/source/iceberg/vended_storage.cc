#include "source/iceberg/vended_storage.h"

#include <charconv>

#include "base/fail.h"
#include "column/text/parse_value.h"

namespace lakesift::iceberg {
namespace {

using Clock = std::chrono::system_clock;

// The first that is set.
std::string FirstOf(const Properties& properties, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    if (const auto found = properties.find(name); found != properties.end()) return found->second;
  }
  return "";
}

std::optional<Credentials> KeysIn(const Properties& properties) {
  // Setting them checks that they can be part of a request.
  StorageOptions checked;
  SetOption(checked, "access_key_id",
            FirstOf(properties, {"s3.access-key-id", "client.access-key-id"}));
  SetOption(checked, "secret_access_key",
            FirstOf(properties, {"s3.secret-access-key", "client.secret-access-key"}));
  SetOption(checked, "session_token",
            FirstOf(properties, {"s3.session-token", "client.session-token"}));
  Credentials& keys = checked.credentials;
  const std::string expiry = FirstOf(properties, {"s3.session-token-expires-at-ms"});
  uint64_t millis = 0;
  std::from_chars(expiry.data(), expiry.data() + expiry.size(), millis);
  // Beyond this, the clock's nanoseconds overflow.
  constexpr uint64_t kMostMillis = INT64_MAX / 1'000'000;
  if (millis > 0 && millis < kMostMillis)
    keys.expiry = Clock::time_point(std::chrono::milliseconds(millis));
  return keys.access_key_id.empty() ? std::nullopt : std::optional(keys);
}

// Each copy gives `first` once, if it is still good, and asks the catalog from then on.
std::function<Credentials()> Refresher(const CatalogTable& table, const StorageOptions& storage,
                                       std::optional<Credentials> first) {
  return [table, storage, first = std::move(first)]() mutable {
    std::optional<Credentials> keys = std::exchange(first, std::nullopt);
    if (!keys || (keys->expiry && *keys->expiry <= Clock::now()))
      keys = KeysIn(LoadTable(table, storage).properties);
    if (!keys)
      Fail(ErrorKind::kIo, "the catalog gives no keys for {}; give them in storage_options",
           table.name);
    return *keys;
  };
}

}  // namespace

bool ApplyProperties(const Properties& properties, const CatalogTable& table, Cloud cloud,
                     StorageOptions& storage) {
  if (FirstOf(properties, {"scan-planning-mode"}) == "server")
    Fail(ErrorKind::kUnsupported,
         "the catalog asks for scan planning on the server, which is not supported");
  // The rest are for S3. Another cloud's token must not go to an endpoint that the catalog names.
  if (cloud != Cloud::kS3) return false;
  if (storage.endpoint.empty())
    SetOption(storage, "endpoint", FirstOf(properties, {"s3.endpoint"}));
  if (storage.region.empty())
    SetOption(storage, "region", FirstOf(properties, {"s3.region", "client.region"}));
  if (!storage.path_style)
    storage.path_style = ParseBool(FirstOf(properties, {"s3.path-style-access"}));
  if (HasOwnKeys(storage)) return false;
  const std::optional<Credentials> keys = KeysIn(properties);
  if (keys) storage.refresh_credentials = Refresher(table, storage, keys);
  if (!keys && ParseBool(FirstOf(properties, {"s3.remote-signing-enabled"})) == true)
    Fail(ErrorKind::kUnsupported,
         "the catalog offers only remote signing, which is not supported; give keys in "
         "storage_options");
  return keys.has_value();
}

void AskForKeysLater(const CatalogTable& table, StorageOptions& storage) {
  storage.refresh_credentials = Refresher(table, storage, std::nullopt);
}

}  // namespace lakesift::iceberg
