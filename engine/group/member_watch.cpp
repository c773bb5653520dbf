#include "engine/group/member_watch.h"

#include <algorithm>

#include "engine/log/collect.h"

namespace shmstream::engine {
namespace {

/// Half of the 20 ms within which a dead member's rows are to move. Each look wakes a sleeper.
constexpr std::uint64_t look_period_ms = 10;

void dismiss(Session& session, const Member& dead) {
  session.stepwise(0, [&](Transaction& tx, int) {
    // A consumer that has restarted under this name has another key, and keeps its rows.
    const Ref<Member> ref = tx.get(groups_root).tied.find(tx, dead.tie_key());
    return ref && GroupState(tx, session.region(), tx.get(ref).group)
                          .dismiss_step(ref, GroupState::Rows::release) != 0;
  });
}

}  // namespace

std::uint64_t MemberWatch::ms_to_next_look(Session& session) {
  const std::uint64_t last = session.region().header().probed_ms.load(std::memory_order_relaxed);
  return look_period_ms - std::min(session.now_ms() - last, look_period_ms - 1);
}

bool MemberWatch::look(Session& session, bool others_hold_rows) {
  constexpr std::uint64_t idle_period_ms = 1000;
  std::atomic<std::uint64_t>& probed_ms = session.region().header().probed_ms;
  const std::uint64_t now = session.now_ms();
  std::uint64_t last = probed_ms.load(std::memory_order_relaxed);
  const bool idle_too = now / idle_period_ms != last / idle_period_ms;
  // The difference wraps if the clock steps back, which makes a look due.
  if (!idle_too && (!others_hold_rows || now - last < look_period_ms)) return false;
  return probed_ms.compare_exchange_strong(last, now, std::memory_order_relaxed) &&
         probe(session, idle_too);
}

bool MemberWatch::probe(Session& session, bool idle_too) {
  collect_into(
      members_, session, [](Transaction& tx) { return tx.get(groups_root).tied; },
      [](Transaction& tx, Ref<Member> ref) { return tx.get(ref); });
  // Members come in order of process, so each process is probed once.
  std::pair<shm::Presence, bool> latest{session.presence(), true};
  const auto alive = [&](const Member& member) {
    if (member.holder == session.presence()) return true;
    if (member.holder != latest.first)
      latest = {member.holder, session.region().mapping().alive(member.holder)};
    return latest.second;
  };
  bool released = false;
  for (const Member& member : members_) {
    if ((member.pending == 0 && !idle_too) || alive(member)) continue;
    const auto heir = [&](const Member& other) {
      return other.group == member.group && alive(other);
    };
    if (member.pending != 0 && std::ranges::none_of(members_, heir)) continue;
    dismiss(session, member);
    released = released || member.pending != 0;
  }
  if (released) session.announce();
  return released;
}

}  // namespace shmstream::engine
