// Reads describe records that are alike without looking at them. Whatever the mix of sizes,
// producers and batches, each way into a batch must still give each entry as it was appended.

#include <array>
#include <deque>
#include <random>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

static_assert(std::ranges::forward_range<Batch> && std::ranges::sized_range<Batch>);

class Series : public EitherStorageTest {
 protected:
  /// Sizes mostly repeat. Some differ and yet take the same room, or are those of a field list.
  void fill(const Stream& stream, std::size_t entries) {
    constexpr std::array<std::size_t, 6> sizes{21, 22, 24, 28, 64, 300};
    std::array<Producer, 2> producers{stream.producer(), stream.producer()};
    std::size_t who = 0;
    std::size_t size = sizes[0];
    bool as_field = false;
    while (ids_.size() < entries) {
      if (one_in(30)) who ^= 1U;
      std::vector<Field> fields(one_in(4) ? 1 + random_() % 40 : 1);
      std::vector<Payload> payloads;
      for (Field& field : fields) {
        if (one_in(60)) size = sizes[random_() % sizes.size()];
        if (one_in(as_field ? 10 : 200)) as_field = !as_field;
        const std::string& text = texts_.emplace_back(numbered(texts_.size(), size));
        field = {as_field ? "n" : "data", text};
        payloads.push_back(as_field || one_in(100) ? Payload{std::span<const Field>{&field, 1}}
                                                   : Payload{text});
      }
      ids_.resize(texts_.size());
      if (payloads.size() == 1) {
        ids_.back() = producers[who].append(payloads.front());
      } else {
        producers[who].append_batch(payloads, std::span{ids_}.last(payloads.size()));
      }
    }
  }

  void expect_entry(const Entry& entry, std::size_t number) const {
    ASSERT_EQ(entry.id(), ids_[number]);
    ASSERT_EQ(entry.size(), 1U);
    ASSERT_EQ(entry.begin()->value, texts_[number]);
  }

  void expect_from(const Batch& batch, std::size_t first) {
    ASSERT_FALSE(batch.empty());
    const std::size_t skipped = random_() % (batch.size() + 1);
    std::size_t index = skipped;
    for (const Entry& entry : batch.drop(skipped)) expect_entry(entry, first + index++);
    EXPECT_EQ(index, batch.size());
    for (index = 0; index < batch.size(); ++index) expect_entry(batch[index], first + index);
    expect_entry(batch.front(), first);
    expect_entry(batch.back(), first + batch.size() - 1);
  }

  bool one_in(std::uint64_t odds) { return random_() % odds == 0; }

  std::mt19937_64 random_{model_seed()};
  std::deque<std::string> texts_;
  Ids ids_;
};
ON_EITHER_STORAGE(Series);

TEST_P(Series, EveryReadGivesWhatWasAppended) {
  // A durable stream's oldest entries are then on disk.
  const Stream stream = open({.memory = durable() ? limits::min_memory : 16 * mib});
  fill(stream, 25'000);
  Reader reader = stream.reader();
  for (std::size_t next = 0; next < ids_.size() && !HasFailure();) {
    const Batch batch = reader.try_read(1 + random_() % 300);
    expect_from(batch, std::exchange(next, next + batch.size()));
  }
  for (int turn = 0; turn < 200 && !HasFailure(); ++turn) {
    const std::size_t first = random_() % ids_.size();
    const std::size_t last = std::min(first + random_() % 100, ids_.size() - 1);
    const Batch forwards = stream.range(ids_[first], ids_[last]);
    ASSERT_EQ(forwards.size(), last - first + 1);
    expect_from(forwards, first);
    std::size_t number = last + 1;
    for (const Entry& entry : stream.reverse_range(ids_[last], ids_[first])) {
      expect_entry(entry, --number);
    }
    EXPECT_EQ(number, first);
  }
}

}  // namespace
}  // namespace shmstream::test
