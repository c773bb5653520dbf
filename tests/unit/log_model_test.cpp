// Seeded appends, deletions and trims, with every way of reading compared to a std::map.

#include <cstring>
#include <map>
#include <optional>
#include <random>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class LogModel : public EitherStorageTest {
 protected:
  std::uint64_t below(std::uint64_t end) { return random_() % end; }

  /// Steps of every size, so that each of the forms in which an ID is stored turns up.
  Id above_top() {
    const std::uint64_t step = 1 + below(std::uint64_t{1} << below(below(8) == 0 ? 34 : 4));
    return below(2) == 0 ? Id{top_.ms, top_.seq + step} : Id{top_.ms + step, below(3) * step};
  }

  /// An ID that was once appended, one beside it, or an end of the range.
  Id some_id() {
    if (used_.empty() || below(20) == 0) return below(2) == 0 ? Id::min() : Id::max();
    const Id id = used_[used_.size() - 1 - below(std::min(used_.size(), 2 * model_.size() + 1))];
    return std::array{id, id, id.next(), id.previous()}[below(4)];
  }

  void append() {
    Texts texts(below(3) == 0 ? 1 + below(100) : 1);
    for (std::size_t at = 0; at < texts.size(); ++at) {
      texts[at] = numbered(used_.size() + at, below(below(300) == 0 ? 10'000 : 150));
    }
    Producer& producer = producers_[below(producers_.size())];
    if (texts.size() == 1) return note({producer.append(texts[0], above_top())});
    append_batch(producer, texts);
  }

  /// Entries of one size, appended in every way, so that series form and break.
  void append_alike() {
    const std::size_t size = 24 + 4 * below(3);
    Producer* producer = &producers_[below(producers_.size())];
    for (std::uint64_t calls = below(20); calls != 0; --calls) {
      if (below(10) == 0) producer = &producers_[below(producers_.size())];
      const std::string text = numbered(used_.size(), size);
      const std::uint64_t way = below(12);
      if (way == 0) {
        note({producer->append(text, top_.next())});
      } else if (way == 1) {
        note({producer->append_once(text, {"p", text}).id});
      } else if (way == 2) {
        Reservation reservation = producer->reserve(size + below(2) * 8);
        std::memcpy(reservation.bytes().data(), text.data(), size);
        if (below(4) != 0) note({reservation.commit(size)});
      } else if (way < 6) {
        Texts texts(1 + below(8));
        for (std::size_t at = 0; at < texts.size(); ++at) {
          texts[at] = numbered(used_.size() + at, size + (below(20) == 0 ? 1 : 0));
        }
        append_batch(*producer, texts);
      } else {
        note({producer->append(text)});
      }
    }
  }

  void append_batch(Producer& producer, const Texts& texts) {
    Ids ids(texts.size());
    producer.append_batch(std::vector<Payload>(texts.begin(), texts.end()), ids);
    note(ids);
  }

  void note(const Ids& ids) {
    for (const Id id : ids) {
      ASSERT_LT(std::exchange(top_, id), id);
      model_[id] = used_.size();
      used_.push_back(id);
    }
  }

  void erase() {
    Ids ids(1 + below(6));
    std::vector<Deletion> expected;
    for (Id& id : ids) {
      id = some_id();
      expected.push_back(model_.erase(id) != 0 ? Deletion::deleted : Deletion::absent);
    }
    ASSERT_EQ(stream_->erase(ids), expected);
  }

  void trim(Trim trim) {
    std::uint64_t removed = 0;
    for (;
         !model_.empty() && removed < trim.limit &&
         (model_.size() > trim.max_len.value_or(unlimited) || model_.begin()->first < trim.min_id);
         ++removed) {
      model_.erase(model_.begin());
    }
    ASSERT_EQ(stream_->trim(trim), removed);
  }

  void compare() {
    const Id first = some_id();
    const Id last = some_id();
    const std::size_t count = below(50) == 0 ? unlimited : below(40);
    Numbers forwards;
    Numbers backwards;
    Ids ids;
    for (auto it = model_.lower_bound(first);
         it != model_.end() && it->first <= last && ids.size() < count; ++it) {
      forwards.push_back(it->second);
      ids.push_back(it->first);
    }
    for (auto it = std::reverse_iterator(model_.upper_bound(last));
         it != model_.rend() && it->first >= first && backwards.size() < count; ++it) {
      backwards.push_back(it->second);
    }
    const Batch batch = stream_->range(first, last, count);
    ASSERT_EQ(ids_of(batch), ids);
    ASSERT_EQ(numbers_of(batch), forwards);
    ASSERT_EQ(numbers_of(stream_->reverse_range(last, first, count)), backwards);
    reader_->seek(From::after(first));
    const auto next = model_.upper_bound(first);
    ASSERT_EQ(ids_of(reader_->try_read(1)), next == model_.end() ? Ids{} : Ids{next->first});
    const StreamInfo info = stream_->info();
    ASSERT_EQ(info.length, model_.size());
    ASSERT_EQ(info.entries_added, used_.size());
    ASSERT_EQ(info.top_id, top_);
    ASSERT_EQ(info.first_id, model_.empty() ? Id{} : model_.begin()->first);
  }

  void reopen() {
    producers_.clear();
    reader_.reset();
    stream_.reset();
    if (durable()) sandbox.reboot();
    stream_ = open();
    reader_ = stream_->reader();
    for (int count = 0; count < 3; ++count) producers_.push_back(stream_->producer());
  }

  void step() {
    const std::uint64_t choice = below(1000);
    if (choice < 300) return append();
    if (choice < 450) return append_alike();
    if (choice < 550) return erase();
    if (choice < 560) return trim({.min_id = some_id(), .limit = below(300)});
    if (choice < 570) return trim({.max_len = below(model_.size() + 9), .limit = below(300)});
    if (choice < 590) return stream_->set_top({top_ = above_top()});
    if (choice < 592) return reopen();
    // A durable stream is left to outgrow its memory.
    if (!durable() && model_.size() > 1500) trim({.max_len = 1000});
    compare();
  }

  void run(std::uint64_t seed, int steps) {
    random_.seed(seed);
    reopen();
    // Far ahead of the clock, so that generated IDs are the same in every run.
    stream_->set_top({top_ = {std::uint64_t{1} << 50U, 0}});
    for (int turn = 0; turn < steps; ++turn) {
      step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << turn;
    }
  }

 private:
  std::mt19937_64 random_;
  std::optional<Stream> stream_;
  std::optional<Reader> reader_;
  std::vector<Producer> producers_;
  std::map<Id, std::uint64_t> model_;
  Ids used_;
  Id top_;
};
ON_EITHER_STORAGE(LogModel);

TEST_P(LogModel, RangesAndSeeksAgreeWithAMap) { run(model_seed(), 4000); }

}  // namespace
}  // namespace shmstream::test
