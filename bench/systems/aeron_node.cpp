#include "systems/aeron_node.h"

#include <algorithm>
#include <bit>

namespace shmbench {
namespace {

/// Longer than any run, so that nobody has to send heartbeats during one.
constexpr Nanos aeron_timeout = std::chrono::hours{1};

}  // namespace

AeronNode::AeronNode(const Setting& setting, bool with_driver) {
  const std::string dir = setting.memory.path() / "aeron";
  if (with_driver) start_driver(setting.spec, dir);
  start_client(setting.spec, dir);
}

aeron_driver_context_t* AeronNode::driver_context() {
  static const auto context = [] {
    aeron_driver_context_t* made = nullptr;
    aeron_check(aeron_driver_context_init(&made));
    return Owned<aeron_driver_context_t>{made, aeron_driver_context_close};
  }();
  return context.get();
}

std::size_t AeronNode::term_length(const Spec& spec) {
  return std::max(4 * mib, std::bit_ceil(8 * spec.size));
}

void AeronNode::work() const {
  drive();
  aeron_check(aeron_main_do_work(client_.get()));
}

void AeronNode::start_driver(const Spec& spec, const std::string& dir) {
  aeron_driver_context_t* context = driver_context();
  aeron_check(aeron_driver_context_set_dir(context, dir.c_str()));
  aeron_check(aeron_driver_context_set_threading_mode(context, AERON_THREADING_MODE_INVOKER));
  aeron_check(aeron_driver_context_set_ipc_term_buffer_length(context, term_length(spec)));
  aeron_check(aeron_driver_context_set_ipc_mtu_length(context, mtu));
  aeron_check(aeron_driver_context_set_counters_buffer_length(context, mib));  // Starts sooner.
  aeron_check(aeron_driver_context_set_term_buffer_sparse_file(context, spec.first_lap));
  aeron_check(aeron_driver_context_set_client_liveness_timeout_ns(context, aeron_timeout.count()));
  aeron_check(
      aeron_driver_context_set_publication_unblock_timeout_ns(context, 2 * aeron_timeout.count()));

  aeron_driver_t* driver = nullptr;
  aeron_check(aeron_driver_init(&driver, context));
  driver_.reset(driver);
  aeron_check(aeron_driver_start(driver, true));
  drive();
}

void AeronNode::start_client(const Spec& spec, const std::string& dir) {
  aeron_context_t* context = nullptr;
  aeron_check(aeron_context_init(&context));
  context_.reset(context);
  aeron_check(aeron_context_set_dir(context, dir.c_str()));
  aeron_check(aeron_context_set_use_conductor_agent_invoker(context, true));
  aeron_check(aeron_context_set_pre_touch_mapped_memory(context, !spec.first_lap));
  aeron_check(aeron_context_set_driver_timeout_ms(context, aeron_timeout / shmstream::Millis{1}));

  aeron_t* client = nullptr;
  aeron_check(aeron_init(&client, context));
  client_.reset(client);
  aeron_check(aeron_start(client));
}

}  // namespace shmbench
