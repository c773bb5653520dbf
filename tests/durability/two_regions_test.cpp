// Two directories of regions are pointed at one data directory. One process is stopped at each of
// its disk calls in turn as it opens the stream, while the other works.

#include <gmock/gmock.h>

#include <thread>

#include "engine/api/opening.h"
#include "tests/durability/site.h"

namespace shmstream::test {
namespace {

class InterruptedDisk final : public engine::Disk {
 public:
  explicit InterruptedDisk(std::function<void()> before) : before_(std::move(before)) {}

  void sync_data(const shm::Descriptor&) override { before_(); }
  void sync_directory(const shm::Descriptor&) override { before_(); }
  shm::Descriptor create(const shm::Descriptor& directory, const std::string& name) override {
    before_();
    return Disk::create(directory, name);
  }
  bool rename(const shm::Descriptor& directory, const std::string& from,
              const std::string& to) override {
    before_();
    return Disk::rename(directory, from, to);
  }

 private:
  std::function<void()> before_;
};

enum class Start : std::uint8_t { absent, rebooted, unmarked, idle_rival, finished_by_another };

class Contest {
 public:
  Contest(Start start, bool rival_stays) : start_(start), rival_stays_(rival_stays) {
    if (start == Start::absent || start == Start::finished_by_another) return;
    write(site_.open(smallest));
    if (start != Start::idle_rival) site_.lose_region();
    if (start == Start::unmarked) remove(files_in(site_.directory(), "region-").front());
  }

  /// Returns how many disk calls the opening made.
  std::size_t run(std::size_t stop_at) {
    std::size_t calls = 0;
    bool opening = true;
    Options options = site_.options(smallest);
    options.location.dir = elsewhere_.location().dir;
    const auto interrupt = [&, opener = std::this_thread::get_id()] {
      if (std::this_thread::get_id() != opener || !opening || calls++ != stop_at) return;
      if (start_ == Start::finished_by_another)
        unless_refused([&] { (void)Stream::open(Site::stream_name, options); });
      unless_refused([&] { write(rival_.emplace(site_.open(smallest))); });
      if (!rival_stays_) rival_.reset();
    };
    unless_refused([&] {
      const Stream stream = engine::HandleAccess::stream(engine::open_stream(
          Site::stream_name, options,
          [&](IoMethod) { return std::make_unique<InterruptedDisk>(interrupt); }));
      opening = false;
      write(stream);
      if (rival_) unless_refused([&] { write(*rival_); });
    });
    rival_.reset();
    return calls;
  }

  void expect_nothing_lost() const {
    EXPECT_THAT(durable_, testing::Not(testing::IsEmpty())) << "both were refused";
    EXPECT_EQ(files_in(site_.directory(), "region-").size(), 1);
    const Site copy(files_of(site_.directory()));
    const Stream stream = copy.open();
    std::vector<std::string> found;
    for (const Entry& entry : stream.range()) found.emplace_back(entry.data());
    EXPECT_EQ(found, durable_);
    EXPECT_THAT(stream.verify().problems, testing::IsEmpty());
  }

 private:
  void write(const Stream& stream) {
    const std::string data = std::to_string(++written_);
    ASSERT_TRUE(stream.wait_durable(stream.producer().append(data), patience));
    durable_.push_back(data);
  }

  static void unless_refused(const std::function<void()>& call) {
    if (const std::optional<Error> error = error_of(call)) {
      EXPECT_THAT(error->code(), testing::AnyOf(Errc::busy, Errc::gone)) << error->what();
    }
  }

  Site site_;
  Sandbox elsewhere_;
  Start start_;
  bool rival_stays_;
  std::optional<Stream> rival_;
  int written_ = 0;
  std::vector<std::string> durable_;
};

TEST(TwoRegions, NeverBothWriteOneDataDirectory) {
  std::vector<std::tuple<Start, bool, std::size_t>> cases;
  for (const Start start : {Start::absent, Start::rebooted, Start::unmarked, Start::idle_rival,
                            Start::finished_by_another}) {
    const std::size_t calls = Contest(start, false).run(~std::size_t{0});
    ASSERT_GT(calls, 2);
    for (std::size_t call = 0; call < 2 * calls; ++call)
      cases.emplace_back(start, call % 2 != 0, call / 2);
  }
  overlap(cases.size(), [&](std::size_t index) {
    const auto [start, rival_stays, stop_at] = cases[index];
    SCOPED_TRACE(fmt::format("start {}, rival stays: {}, call {}", static_cast<int>(start),
                             rival_stays, stop_at));
    Contest contest(start, rival_stays);
    const std::optional<Error> error = error_of([&contest, call = stop_at] {
      contest.run(call);
      contest.expect_nothing_lost();
    });
    EXPECT_FALSE(error) << error->what();
  });
}

}  // namespace
}  // namespace shmstream::test
