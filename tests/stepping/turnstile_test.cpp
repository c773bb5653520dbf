// Kills and stops each call on a Turnstile at each of its points, with a member falling asleep at
// each point up to there. Whatever became of the call, the next notify() must wake a member.

#include "shm/turnstile.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "shm/mapping.h"
#include "tests/stepping/operation.h"
#include "tests/support/sandbox.h"
#include "tests/support/sleeper.h"

namespace stepping {
namespace {

using shm::Turnstile;

constexpr std::uint32_t team = 1;
/// It has the same queue.
constexpr std::uint32_t rival_team = 22;

struct TurnstileCall {
  std::string name;
  /// Before the call: how many members are asleep, and whether the queue is marked all the same.
  int asleep;
  bool marked;
  std::function<void(Turnstile&)> call;

  friend void PrintTo(const TurnstileCall& self, std::ostream* out) { *out << self.name; }
};

/// A turnstile in a file, its sleepers, and a victim that is about to make the call.
class Scene {
 public:
  explicit Scene(const TurnstileCall& call)
      : victim(sandbox_.location().dir, [&] { stepped([&] { call.call(turnstile_); }); }) {
    (void)turnstile_.prepare(team);
    if (!call.marked) turnstile_.notify();
    for (int count = 0; count < call.asleep; ++count) add_sleeper();
  }

  void add_sleeper() { sleepers_.emplace_back(turnstile_.prepare(team)); }

  /// Those who were woken find nothing and sleep again. Then comes an append.
  bool notify_wakes_a_member() {
    for (auto woken = count_woken(sleepers_); replaced_ < woken; woken = count_woken(sleepers_)) {
      add_sleeper();
      ++replaced_;
    }
    turnstile_.notify();
    return count_woken(sleepers_) > replaced_;
  }

 private:
  [[nodiscard]] shm::Descriptor make_file() const {
    const std::string path = sandbox_.location().dir + "/turnstile";
    shm::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file || ftruncate(file.get(), sizeof(Turnstile)) != 0) {
      shm::throw_errno("cannot make a file");
    }
    return file;
  }

  test::Sandbox sandbox_;
  shm::Mapping mapping_{make_file(), sizeof(Turnstile)};
  Turnstile& turnstile_ = *mapping_.at<Turnstile>(0);
  std::deque<shm::Sleeper> sleepers_;
  std::ptrdiff_t replaced_ = 0;

 public:
  Tracee victim;
};

class TurnstileStepping : public testing::TestWithParam<TurnstileCall> {};

TEST_P(TurnstileStepping, LeavesNoMemberUnwakeable) {
  std::size_t trials = 0;
  const std::size_t points = Scene(GetParam()).victim.trace().size();
  for (std::size_t arrival = 0; arrival < points; ++arrival) {
    // The member's arrival may change the victim's course, so each run counts its own points.
    bool ended = false;
    for (std::size_t fault = 0; !ended; ++fault) {
      for (const bool killed : {true, false}) {
        SCOPED_TRACE(fmt::format("a member comes after {} points, and a {} after {} more", arrival,
                                 killed ? "kill" : "stop", fault));
        Scene scene(GetParam());
        (void)scene.victim.trace(arrival);
        scene.add_sleeper();
        ended = scene.victim.trace(fault).size() < fault;
        if (killed) scene.victim.kill();
        ASSERT_TRUE(scene.notify_wakes_a_member());
        ASSERT_TRUE(killed || scene.victim.finish() == 0);
        ASSERT_TRUE(scene.notify_wakes_a_member());
        ++trials;
      }
    }
  }
  EXPECT_GT(trials, 0U);
  std::cout << trials << " faults\n";
}

void pass_on(Turnstile& turnstile) { turnstile.pass_on(team); }
void prepare(Turnstile& turnstile) { (void)turnstile.prepare(team); }
void prepare_as_rival(Turnstile& turnstile) { (void)turnstile.prepare(rival_team); }

INSTANTIATE_TEST_SUITE_P(
    Calls, TurnstileStepping,
    testing::Values(TurnstileCall{"notify_nobody", 0, true, &Turnstile::notify},
                    TurnstileCall{"notify_one_of_two", 2, true, &Turnstile::notify},
                    TurnstileCall{"notify_all", 2, true, &Turnstile::notify_all},
                    TurnstileCall{"pass_on_to_nobody", 0, true, pass_on},
                    TurnstileCall{"pass_on", 1, true, pass_on},
                    TurnstileCall{"prepare", 0, false, prepare},
                    TurnstileCall{"take_a_queue_over", 0, false, prepare_as_rival}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace stepping
