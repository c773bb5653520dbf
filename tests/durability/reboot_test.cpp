// What groups find after a reboot.

#include <gmock/gmock.h>

#include <random>

#include "engine/store/state_file.h"
#include "tests/durability/site.h"

namespace shmstream::test {
namespace {

using testing::IsEmpty;

class Reboot : public testing::Test {
 protected:
  static constexpr std::uint64_t state_memory = 256 * kib;

  [[nodiscard]] Stream open() const {
    return site_.open({.memory = 2 * mib, .state_memory = state_memory});
  }

  /// Has `owners` take turns to read scattered entries, until state memory refuses more.
  void fill_pending_list(const Stream& stream, std::uint64_t owners) {
    Producer producer = stream.producer();
    const Group group = stream.group("g");
    const std::optional<Error> refusal = error_of([&] {
      for (std::uint64_t turn = 0;; ++turn) {
        producer.append("x", Id{now_ms_ += 1 + random_() % 5000, 0});
        (void)group.read_new(std::to_string(turn % owners), 1);
      }
    });
    ASSERT_EQ(refusal->code(), Errc::limit);
  }

  static std::vector<std::string> rows_of(const Stream& stream, std::string_view group = "g") {
    std::vector<std::string> rows;
    for (const PendingRow& row : stream.group(group).pending()) {
      rows.push_back(fmt::format("{} {} {} {}", row.id.str(), row.consumer.value_or("nobody"),
                                 row.delivered.time_since_epoch().count(), row.deliveries));
    }
    return rows;
  }

  /// A new consumer takes over every row, and acks it.
  static void expect_to_drain(const Stream& stream, std::string_view name = "g") {
    const Group group = stream.group(name);
    Consumer heir = group.consumer("heir");
    group.configure({.redeliver_after = Millis{1}, .max_deliveries = 0});
    EXPECT_TRUE(eventually([&] {
      while (Batch batch = heir.try_read(1000)) batch.ack();
      return group.info().pending == 0;
    }));
    EXPECT_THAT(stream.verify().problems, IsEmpty());
  }

  Site site_;
  std::mt19937_64 random_;
  std::uint64_t now_ms_ = 1'700'000'000'000;
};

TEST_F(Reboot, AFullPendingListComesBackWholeInTheMemoryThatItHad) {
  for (const std::uint64_t owners : {1, 8, 100}) {
    SCOPED_TRACE(owners);
    std::vector<std::string> rows;
    std::uint64_t used = 0;
    {
      const Stream stream = open();
      fill_pending_list(stream, owners);
      // Rows that are handed back fill the room that their pages had kept.
      const Group group = stream.group("g");
      for (const PendingRow& row : group.pending()) {
        if (random_() % 8 == 0) error_of([&] { group.nack({&row.id, 1}); });
      }
      rows = rows_of(stream);
      used = stream.info().state_memory_used;
    }
    site_.lose_region();
    const Stream stream = open();
    EXPECT_TRUE(rows_of(stream) == rows);
    EXPECT_LE(stream.info().state_memory_used, used + used / 100);
    EXPECT_LE(file_size(files_in(site_.directory(), "state-").back()), 2 * 16 * rows.size());
    expect_to_drain(stream);
    Stream::remove(Site::stream_name, site_.location());
  }
}

// A checkpointer that is stopped between two groups saves one as it was and the other as it is.
TEST_F(Reboot, AStateThatIsLargerThanStateMemoryComesBackWhole) {
  fill_pending_list(open(), 8);
  const std::vector<std::string> rows = rows_of(open());
  site_.lose_region();
  const engine::DataDir directory = engine::DataDir::open(site_.directory()).value();
  engine::Snapshot state = engine::read_state("s", directory).snapshot.value();
  state.groups.push_back(state.groups.front());
  state.groups.back().name = "h";
  engine::write_state(*engine::make_disk(IoMethod::pwrite), directory,
                      directory.list().states.back(), state);
  {
    const Stream stream = open();
    for (const char* group : {"g", "h"}) EXPECT_TRUE(rows_of(stream, group) == rows);
    for (const char* group : {"g", "h"}) expect_to_drain(stream, group);
  }
  site_.lose_region();
  EXPECT_EQ(open().info().state_memory, state_memory);
}

TEST_F(Reboot, NoDeadLetterIsDoubledThoughItsMoveWasNotSaved) {
  constexpr std::size_t count = 150;
  const auto bury_all = [](const Stream& stream) {
    EXPECT_FALSE(stream.group("g").consumer("c").try_read(1));
    EXPECT_EQ(stream.group("g").info().pending, 0);
  };
  {
    const Stream stream = open();
    Contents written;
    append_and_note(stream, count, 10, written);
    const Group group = stream.group("g");
    for (const Entry& entry : group.read_new("c", count))
      group.nack(std::array{entry.id()}, {.mode = NackMode::fatal});
  }
  bury_all(site_.open({.checkpoint = false}));
  site_.lose_region();
  const Stream stream = open();
  ASSERT_EQ(stream.group("g").info().pending, count);
  bury_all(stream);
  EXPECT_EQ(Stream::open(stream.dead_letter_name(), site_.options({})).length(), count);
}

TEST_F(Reboot, NorIsOneThatHasALowerIdThanItsEntry) {
  const Options letters = site_.options({.limits = {.dedup_keys = 1}});
  const Stream dead = Stream::open("s:dead", letters);
  const auto bury_all = [](const Stream& stream) {
    EXPECT_FALSE(stream.group("g").consumer("c").try_read(1));
  };
  Id last;
  {
    const Stream stream = open();
    last = Id::at(std::chrono::floor<Millis>(std::chrono::system_clock::now()) + 1h);
    const std::array ids{stream.producer().append("a", last.previous()),
                         stream.producer().append("b", last)};
    (void)stream.group("g").read_new("c", 2);
    stream.group("g").nack(ids, {.mode = NackMode::fatal});
  }
  bury_all(site_.open({.checkpoint = false}));
  dead.producer().append("later", last.next());
  site_.lose_region();
  bury_all(open());
  EXPECT_EQ(dead.length(), 3);
}

}  // namespace
}  // namespace shmstream::test
