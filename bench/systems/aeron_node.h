#pragma once

#include "harness/failure.h"
#include "harness/system.h"

#include <aeronc.h>
#include <aeronmd.h>

#include <memory>

namespace shmbench {

inline void aeron_check(long result) {
  if (result < 0) fail("{}", aeron_errmsg());
}

/// One process's Aeron client and, in the subscriber, the media driver. Both are in invoker mode:
/// they have no threads to take a core from the run, and work only when they are called.
class AeronNode {
 public:
  static constexpr const char* channel = "aeron:ipc";
  /// The largest frame there is, so that entries are split as seldom as they can be.
  static constexpr std::size_t mtu = 65504;

  AeronNode(const Setting& setting, bool with_driver);

  /// Making one takes half a second, so the harness does it once and each run inherits a copy.
  static aeron_driver_context_t* driver_context();

  /// 4 MiB, which stays in cache, unless the entries need more.
  static std::size_t term_length(const Spec& spec);

  /// Lets the driver, if it is here, clear the log behind the subscribers and move the limits.
  void drive() const {
    if (driver_) aeron_check(aeron_driver_main_do_work(driver_.get()));
  }
  /// That, and the client's own duties.
  void work() const;

  /// Calls one of the aeron_async_add_*() functions, and its poll until that gives the resource.
  template <typename Resource, typename Pending, typename... Extra>
  Resource* add(int (*begin)(Pending**, aeron_t*, const char*, std::int32_t, Extra...),
                int (*poll)(Resource**, Pending*), Lane lane) const {
    Pending* pending = nullptr;
    aeron_check(begin(&pending, client_.get(), channel, stream_id(lane), Extra{}...));
    Resource* resource = nullptr;
    while (resource == nullptr) {
      work();
      aeron_check(poll(&resource, pending));
    }
    return resource;
  }

  static std::int32_t stream_id(Lane lane) { return 1 + static_cast<std::int32_t>(lane); }

 private:
  template <typename T>
  using Owned = std::unique_ptr<T, int (*)(T*)>;

  void start_driver(const Spec& spec, const std::string& dir);
  void start_client(const Spec& spec, const std::string& dir);

  Owned<aeron_driver_t> driver_{nullptr, aeron_driver_close};
  Owned<aeron_context_t> context_{nullptr, aeron_context_close};
  Owned<aeron_t> client_{nullptr, aeron_close};
};

}  // namespace shmbench
