// The primitives under the engine, on a heap of their own.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "shm/directory.h"
#include "shm/life_lock.h"
#include "shm/radix_tree.h"
#include "shm/signal.h"
#include "shm/transaction.h"

namespace shmstream::shm {
namespace {

struct Leaf {
  std::uint64_t high;
  std::uint64_t low;

  [[nodiscard]] Key key() const { return make_key(high, low); }
};

/// Fills a record, so that a mix of two versions shows.
struct Account {
  std::array<std::int64_t, 6> balance;
};

using Tree = RadixTree<Leaf, &Leaf::key>;
constexpr Ref<Tree> tree_root{Heap::first_root};
constexpr Ref<Directory<Leaf>> directory_root{Heap::first_root + 1};

class HeapTest : public ::testing::Test, private Faults {
 protected:
  static constexpr std::size_t journal_count = 6;
  static constexpr std::size_t record_count = 4096;
  static constexpr std::uint32_t first_allocated = 16;
  static constexpr std::size_t records_at = 2 * page + journal_count * sizeof(Journal);
  static constexpr std::size_t size = records_at + record_count * sizeof(Record);

  static Descriptor make_file() {
    Descriptor file(memfd_create("heap", MFD_CLOEXEC));
    if (!file || ftruncate(file.get(), size) != 0) throw_errno("cannot make a heap");
    return file;
  }

  [[noreturn]] void damaged(std::string_view what) const override {
    throw std::logic_error(std::string{what});
  }
  [[noreturn]] void exhausted(bool) const override { throw std::bad_alloc(); }

  std::uint32_t records_used() {
    return session.run([](Transaction& tx) { return tx.records_used(); });
  }

  Mapping mapping{make_file(), size};
  LifeLock life{mapping.file(), static_cast<std::uint64_t>(Presence::first)};
  Heap heap{mapping,
            *this,
            *mapping.at<HeapControl>(0),
            {mapping.at<Journal>(2 * page), journal_count},
            {mapping.at<Record>(records_at), record_count},
            first_allocated};
  Transaction session{heap, Presence::first};
};

TEST_F(HeapTest, ABodyThatThrowsChangesNothing) {
  const auto leaf = session.run([](Transaction& tx) { return tx.create(Leaf{1, 2}); });
  const auto failing = [&](Transaction& tx) {
    tx.edit(leaf).low = 3;
    (void)tx.create(Leaf{});
    throw std::runtime_error("no");
  };
  EXPECT_THROW(session.run(failing), std::runtime_error);
  EXPECT_EQ(session.run([&](Transaction& tx) { return tx.get(leaf).low; }), 2U);
  EXPECT_EQ(records_used(), 1U);
}

TEST_F(HeapTest, ABodyThatIsOvertakenRunsAgainOnTheNewState) {
  const auto leaf = session.run([](Transaction& tx) { return tx.create(Leaf{0, 1}); });
  Transaction rival(heap, Presence::first);
  int runs = 0;
  session.run([&](Transaction& tx) {
    tx.edit(leaf).low *= 10;
    if (++runs == 1) rival.run([&](Transaction& other) { ++other.edit(leaf).low; });
  });
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(session.run([&](Transaction& tx) { return tx.get(leaf).low; }), 20U);
}

TEST_F(HeapTest, EachNeedStopsAtItsShareOfTheHeap) {
  constexpr std::size_t all = record_count - first_allocated;
  for (const Need need : {Need::growth, Need::upkeep, Need::vital}) {
    const auto allocate_for_ever = [&] {
      for (;;) session.run([&](Transaction& tx) { return tx.need(need), tx.create(Leaf{}); });
    };
    EXPECT_THROW(allocate_for_ever(), std::bad_alloc);
    EXPECT_EQ(records_used(), all * (6 + static_cast<std::size_t>(need)) / 8);
  }
}

TEST_F(HeapTest, ThreadsNeverSeeHalfOfATransfer) {
  constexpr int thread_count = 8;
  constexpr int transfers = 3000;
  std::array<Ref<Account>, 16> accounts;
  const auto counter = session.run([&](Transaction& tx) {
    for (auto& account : accounts) account = tx.create(Account{});
    return tx.create(Leaf{});
  });
  const auto balanced = [&](Transaction& tx) {
    std::array<std::int64_t, 6> sums{};
    for (const auto account : accounts) {
      const Account seen = tx.get(account);
      for (std::size_t word = 0; word < sums.size(); ++word) sums[word] += seen.balance[word];
    }
    return sums == decltype(sums){};
  };
  const auto trade = [&](unsigned seed) {
    Transaction mine(heap, Presence::first);
    std::mt19937_64 random(seed);
    for (int turn = 0; turn < transfers; ++turn) {
      const auto from = accounts[random() % accounts.size()];
      const auto to = accounts[random() % accounts.size()];
      const auto amount = static_cast<std::int64_t>(random() >> 24U);
      mine.run([&](Transaction& tx) {
        for (auto& word : tx.edit(from).balance) word -= amount;
        if (turn % 500 == 0) std::this_thread::yield();
        for (auto& word : tx.edit(to).balance) word += amount;
        ++tx.edit(counter).low;
      });
      ASSERT_TRUE(mine.run(balanced));
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int seed = 0; seed < thread_count; ++seed) threads.emplace_back(trade, seed);
  threads.clear();
  EXPECT_EQ(session.run([&](Transaction& tx) { return tx.get(counter).low; }),
            std::uint64_t{thread_count} * transfers);
}

/// Keys that part at every depth: dense runs, single bits, both ends of the range, and noise.
Leaf random_leaf(std::mt19937_64& random) {
  const auto half = [&]() -> std::uint64_t {
    const std::uint64_t bit = std::uint64_t{1} << (random() % 64);
    const std::array<std::uint64_t, 6> choices{0,    random() % 70,   bit,
                                               ~bit, ~(random() % 3), random()};
    return choices[random() % choices.size()];
  };
  return {half(), half()};
}

TEST_F(HeapTest, TheRadixTreeAgreesWithAMap) {
  std::mt19937_64 random(1);
  std::map<Key, Ref<Leaf>> model;
  const auto erase = [&](auto place) {
    session.run([&](Transaction& tx) {
      tx.edit(tree_root).erase(tx, place->second);
      tx.destroy(place->second);
    });
    model.erase(place);
  };
  for (int turn = 0; turn < 20'000; ++turn) {
    const Leaf leaf = random_leaf(random);
    const auto place = model.lower_bound(leaf.key());
    if (place != model.end() && (place->first == leaf.key() || random() % 1000 < model.size())) {
      erase(place);
    } else {
      model[leaf.key()] = session.run([&](Transaction& tx) {
        const Ref<Leaf> ref = tx.create(leaf);
        tx.edit(tree_root).insert(tx, ref);
        return ref;
      });
    }
    const Key key = random_leaf(random).key();
    const auto at = [&](auto it) { return it == model.end() ? 0 : it->second.index; };
    const auto above = model.upper_bound(key);
    session.run([&](Transaction& tx) {
      const Tree tree = tx.get(tree_root);
      ASSERT_EQ(tree.ceiling(tx, key).index, at(model.lower_bound(key)));
      ASSERT_EQ(tree.after(tx, key).index, at(above));
      ASSERT_EQ(tree.floor(tx, key).index, above == model.begin() ? 0 : at(std::prev(above)));
      ASSERT_EQ(tree.find(tx, key).index, at(model.find(key)));
    });
    ASSERT_FALSE(HasFailure()) << "at turn " << turn;
  }
  const radix::Census census =
      session.run([](Transaction& tx) { return tx.get(tree_root).census(tx); });
  EXPECT_EQ(census.leaves, model.size());
  EXPECT_EQ(census.leaves + census.nodes, records_used());
  while (!model.empty()) erase(model.begin());
  EXPECT_EQ(records_used(), 0U);
}

TEST_F(HeapTest, ADirectoryKeepsNamesOfEveryLengthAndLeaksNothing) {
  for (std::uint32_t length = 0; length < 140; ++length) {
    std::string text(length, '\0');
    for (std::size_t at = 0; at < length; ++at) text[at] = static_cast<char>(at * 7);
    const auto name = session.run(
        [&](Transaction& tx) { return tx.edit(directory_root).insert(tx, text, {length + 1}); });
    session.run([&](Transaction& tx) {
      EXPECT_EQ(Name::read(tx, name), text);
      EXPECT_EQ(tx.get(directory_root).find(tx, Digest::of(text)).index, length + 1);
      EXPECT_FALSE(tx.get(directory_root).find(tx, Digest::of(text + "x")));
      tx.edit(directory_root).erase(tx, name);
    });
    ASSERT_EQ(records_used(), 0U);
  }
}

TEST_F(HeapTest, APresenceIsAliveForAsLongAsItsLock) {
  constexpr Presence other{7};
  EXPECT_FALSE(mapping.others_alive(Presence::first));
  {
    const LifeLock lock(mapping.file(), static_cast<std::uint64_t>(other));
    EXPECT_TRUE(mapping.alive(other));
    EXPECT_TRUE(mapping.others_alive(Presence::first));
  }
  EXPECT_FALSE(mapping.alive(other));
}

TEST(SignalTest, NoWakeIsLostBetweenTheLookAndTheSleep) {
  Signal signal;
  std::atomic<int> ball{0};
  const auto play = [&](int side) {
    for (int turn = side; turn < 4000; turn += 2) {
      for (auto ticket = signal.prepare(); ball.load() != turn; ticket = signal.prepare()) {
        const auto start = std::chrono::steady_clock::now();
        Signal::wait(ticket, std::chrono::seconds{60});
        EXPECT_TRUE(std::chrono::steady_clock::now() - start < std::chrono::seconds{60});
      }
      ball.store(turn + 1);
      signal.notify();
    }
  };
  const std::jthread partner(play, 1);
  play(0);
}

}  // namespace
}  // namespace shmstream::shm
