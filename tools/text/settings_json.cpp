#include "tools/text/settings_json.h"

namespace shmctl {

Json limits_json(const shmstream::Limits& limits) {
  return Json()
      .set("max_len", limits.max_len)
      .set("max_age_ms", limits.max_age)
      .set("max_bytes", limits.max_bytes)
      .set("flush_interval_ms", limits.flush_interval)
      .set("dedup_window_ms", shmstream::Millis{limits.dedup_window})
      .set("dedup_keys", limits.dedup_keys);
}

Json group_settings_json(const shmstream::GroupSettings& settings) {
  return Json()
      .set("redeliver_after_ms", settings.redeliver_after)
      .set("max_deliveries", settings.max_deliveries);
}

}  // namespace shmctl
