// Seeded calls on two groups, with each result and the pending lists compared to a plain model.

#include <map>
#include <optional>
#include <random>
#include <set>
#include <tuple>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

struct ModelRow {
  /// Empty for a nacked row.
  std::string owner;
  std::uint32_t deliveries;
  /// When a claim has dated it, in the first moments of the epoch. Otherwise zero.
  std::uint64_t ms = 0;
  /// Orders the rows that are nacked, or have one date.
  std::uint64_t turn = 0;
};

/// Dense rows share runs. Scattered ones do not, and have more owners.
enum class Spread : std::uint8_t { dense, scattered };

struct ModelGroup {
  Id cursor;
  std::map<Id, ModelRow> rows;
};

class GroupModel : public EitherStorageTest {
 protected:
  void run(std::uint64_t seed, int steps, Spread spread) {
    scattered_ = spread == Spread::scattered;
    random_.seed(seed);
    reopen();
    // Far ahead of the clock, so that generated IDs are the same in every run.
    used_.push_back({std::uint64_t{1} << 50U, 0});
    stream_->set_top({used_[0]});
    for (int turn = 0; turn < steps; ++turn) {
      which_ = below(models_.size());
      caller_ = std::string(1, static_cast<char>('a' + below(scattered_ ? 12 : 3)));
      step();
      compare();
      if (turn % 100 == 0) expect_sound(*stream_);
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << turn;
    }
  }

 private:
  std::uint64_t below(std::uint64_t end) { return random_() % end; }
  ModelGroup& model() { return models_[which_]; }
  Group group() { return stream_->group(std::to_string(which_)); }
  RefPolicy some_policy() { return static_cast<RefPolicy>(below(3)); }
  std::size_t some_count() { return 1 + below(below(4) == 0 ? 150 : 8); }
  std::size_t some_place() {
    return used_.size() - 1 - below(std::min<std::size_t>(used_.size(), 400));
  }

  /// Recent IDs: neighbours, with holes, repeats and jumps.
  Ids some_ids() {
    Ids ids(some_count());
    std::size_t place = some_place();
    for (Id& id : ids) {
      place = below(10) == 0 ? some_place()
                             : (place + std::array{1, 1, 1, 2, 0}[below(5)]) % used_.size();
      id = used_[place];
    }
    return ids;
  }

  void reopen() {
    stream_.reset();
    if (durable()) sandbox.reboot();
    stream_ = open({.memory = 4 * mib});
    for (which_ = 0; which_ < models_.size(); ++which_) (void)group();
    which_ = 0;
  }

  /// Gaps of every size, so that pages fill both with runs and with bytes.
  void append_scattered() {
    Producer producer = stream_->producer();
    const std::uint64_t widest = 1 + below(40);
    for (std::size_t count = some_count(); count != 0; --count) {
      const Id id{used_.back().ms + 1 + below(std::uint64_t{1} << below(widest)),
                  below(widest) > 20 ? random_() / 2 : 0};
      live_.insert(used_.emplace_back(producer.append("entry", id)));
    }
  }

  void append() {
    if (scattered_ && below(4) != 0) return append_scattered();
    if (below(2) == 0) stream_->set_top({Id{used_.back().ms + 1, 0}});
    Ids ids(some_count());
    stream_->producer().append_batch(std::vector<Payload>(ids.size(), "entry"), ids);
    live_.insert(ids.begin(), ids.end());
    used_.insert(used_.end(), ids.begin(), ids.end());
  }

  void read_new() {
    const std::size_t count = 2 * some_count();
    const bool no_ack = below(8) == 0;
    Ids expected;
    for (auto it = live_.upper_bound(model().cursor); it != live_.end() && expected.size() < count;
         ++it) {
      expected.push_back(model().cursor = *it);
      if (!no_ack) model().rows[*it] = {caller_, 1};
    }
    ASSERT_EQ(ids_of(group().read_new(caller_, count, no_ack)), expected);
  }

  void read_pending() {
    const Id after = used_[some_place()];
    const std::size_t count = some_count();
    const Batch batch = group().read_pending(caller_, after, count);
    std::size_t at = 0;
    for (auto& [id, row] : model().rows) {
      if (id <= after || row.owner != caller_ || at == count) continue;
      ASSERT_LT(at, batch.size());
      ASSERT_EQ(batch[at].id(), id);
      ASSERT_EQ(batch[at].deleted(), !live_.contains(id));
      if (live_.contains(id)) take(id, false);
      ASSERT_EQ(batch[at++].deliveries(), row.deliveries);
    }
    ASSERT_EQ(batch.size(), at);
  }

  void ack() {
    const Ids ids = some_ids();
    std::size_t dropped = 0;
    for (const Id id : ids) dropped += model().rows.erase(id);
    ASSERT_EQ(group().ack(ids), dropped);
  }

  void nack() {
    const Ids ids = some_ids();
    const bool silent = below(2) == 0;
    const bool force = below(4) == 0;
    std::size_t released = 0;
    for (const Id id : ids) {
      if (!model().rows.contains(id) && !(force && live_.contains(id))) continue;
      ModelRow& row = model().rows[id];
      row = {"", row.deliveries - (silent && row.deliveries != 0 ? 1 : 0), 0, ++turns_};
      ++released;
    }
    ASSERT_EQ(group().nack(ids, {silent ? NackMode::silent : NackMode::fail, {}, force}), released);
  }

  /// Gives a pending row to the caller, or drops it if its entry is gone.
  bool take(Id id, bool just_id, std::uint64_t ms = 0) {
    if (!live_.contains(id)) return model().rows.erase(id), false;
    ModelRow& row = model().rows.at(id);
    row = {caller_, row.deliveries + (just_id ? 0 : 1), ms, ++turns_};
    return true;
  }

  void claim() {
    const Ids ids = some_ids();
    ClaimOptions options{.force = below(4) == 0, .just_id = below(2) == 0};
    const std::uint64_t ms = below(2) * below(20);
    if (ms != 0) options.delivered = Time{Millis{ms}};
    Ids expected;
    for (const Id id : ids) {
      if (options.force && live_.contains(id)) model().rows.insert({id, {"", 1}});
      if (model().rows.contains(id) && take(id, options.just_id, ms)) expected.push_back(id);
    }
    ASSERT_EQ(ids_of(group().claim(caller_, ids, options)), expected);
  }

  void auto_claim() {
    const Id start = used_[some_place()];
    const std::size_t count = some_count();
    Ids taken;
    Ids purged;
    auto it = model().rows.lower_bound(start);
    while (it != model().rows.end() && taken.size() + purged.size() < count) {
      const Id id = (it++)->first;
      (take(id, false) ? taken : purged).push_back(id);
    }
    const AutoClaimed result = group().auto_claim(caller_, 0ms, start, count);
    ASSERT_EQ(ids_of(result.entries), taken);
    ASSERT_EQ(result.purged, purged);
    ASSERT_EQ(result.next, it == model().rows.end() ? Id{} : it->first);
  }

  /// Nacked rows come in order of release, and then dated ones, the oldest first.
  void claim_idle() {
    std::set<std::tuple<std::uint64_t, std::uint64_t, Id>> idle;
    for (const auto& [id, row] : model().rows) {
      if ((row.owner.empty() || row.ms != 0) && live_.contains(id))
        idle.emplace(row.ms, row.turn, id);
    }
    const std::size_t count = below(4) == 0 ? unlimited : some_count();
    Ids expected;
    for (const auto& [ms, turn, id] : idle) {
      if (expected.size() < count && take(id, false)) expected.push_back(id);
    }
    const IdleClaimed result = group().claim_idle(caller_, 24h * 365, count);
    ASSERT_EQ(ids_of(result.entries), expected);
    ASSERT_EQ(result.before.size(), expected.size());
  }

  void restore() {
    const PendingRow row{used_[some_place()], caller_, Time::max(),
                         static_cast<std::uint32_t>(below(9))};
    model().rows[row.id] = {caller_, row.deliveries};
    group().restore(row);
  }

  void remove_consumer() {
    const bool discard = below(2) == 0;
    std::uint64_t count = 0;
    for (const auto& [id, row] : std::map(model().rows)) {
      if (row.owner != caller_) continue;
      ++count;
      model().rows[id] = {"", row.deliveries, 0, ++turns_};
      if (discard) model().rows.erase(id);
    }
    ASSERT_EQ(discard ? group().discard_consumer(caller_) : group().remove_consumer(caller_),
              count);
  }

  Deletion erase_one(Id id, RefPolicy policy) {
    bool referenced = false;
    for (ModelGroup& each : models_) {
      if (policy == RefPolicy::remove) each.rows.erase(id);
      referenced = referenced || each.cursor < id || each.rows.contains(id);
    }
    if (policy == RefPolicy::acked && referenced) return Deletion::referenced;
    return live_.erase(id) != 0 ? Deletion::deleted : Deletion::absent;
  }

  void erase(bool acking) {
    Ids ids = some_ids();
    ids.resize(std::min<std::size_t>(ids.size(), 10));
    const RefPolicy policy = some_policy();
    std::vector<Deletion> expected;
    for (const Id id : ids) {
      const bool skipped = acking && model().rows.erase(id) == 0;
      const Deletion outcome = skipped ? Deletion::absent : erase_one(id, policy);
      expected.push_back(acking && !skipped && outcome == Deletion::absent ? Deletion::deleted
                                                                           : outcome);
    }
    ASSERT_EQ(acking ? group().ack_and_erase(ids, policy) : stream_->erase(ids, policy), expected);
  }

  void trim() {
    const Trim trim{.max_len = 100 + below(400), .policy = some_policy()};
    std::uint64_t removed = 0;
    for (auto it = live_.begin(); it != live_.end() && live_.size() > *trim.max_len;) {
      removed += erase_one(*it++, trim.policy) == Deletion::deleted ? 1 : 0;
    }
    ASSERT_EQ(stream_->trim(trim), removed);
  }

  void step() {
    const std::uint64_t choice = below(100);
    if (choice < 12) return append();
    if (choice < 32) return read_new();
    if (choice < 38) return read_pending();
    if (choice < 52) return ack();
    if (choice < 60) return nack();
    if (choice < 68) return claim();
    if (choice < 74) return auto_claim();
    if (choice < 77) return claim_idle();
    if (choice < 80) return restore();
    if (choice < 84) return remove_consumer();
    if (choice < 92) return erase(choice % 2 == 0);
    if (choice < 96) return trim();
    if (choice < 99) return group().seek(From::after(model().cursor = used_[some_place()]));
    if (below(4) == 0) reopen();
  }

  void compare() {
    const Group actual = group();
    const std::vector<PendingRow> rows = actual.pending();
    ASSERT_EQ(rows.size(), model().rows.size());
    auto row = rows.begin();
    std::uint64_t nacked = 0;
    std::uint64_t callers = 0;
    for (const auto& [id, expected] : model().rows) {
      ASSERT_EQ(row->id, id);
      ASSERT_EQ(row->consumer.value_or(""), expected.owner) << id;
      ASSERT_EQ((row++)->deliveries, expected.deliveries) << id;
      nacked += expected.owner.empty() ? 1 : 0;
      callers += expected.owner == caller_ ? 1 : 0;
    }
    ASSERT_EQ(actual.pending({.consumer = caller_}).size(), callers);
    ASSERT_EQ(actual.pending_summary().last, rows.empty() ? Id{} : rows.back().id);
    const GroupInfo info = actual.info();
    const auto lag = std::distance(live_.upper_bound(model().cursor), live_.end());
    ASSERT_EQ((Numbers{info.pending, info.nacked, info.lag}),
              (Numbers{rows.size(), nacked, static_cast<std::uint64_t>(lag)}));
    ASSERT_EQ(info.last_delivered_id, model().cursor);
  }

  std::mt19937_64 random_;
  bool scattered_ = false;
  std::uint64_t turns_ = 0;
  std::optional<Stream> stream_;
  Ids used_;
  std::set<Id> live_;
  std::array<ModelGroup, 2> models_;
  /// The group and the consumer of this step.
  std::size_t which_ = 0;
  std::string caller_;
};
ON_EITHER_STORAGE(GroupModel);

TEST_P(GroupModel, PendingListsAndLagAgreeWithTheModel) { run(model_seed(), 3000, Spread::dense); }

TEST_P(GroupModel, SoDoThoseOfScatteredRows) { run(model_seed(), 3000, Spread::scattered); }

}  // namespace
}  // namespace shmstream::test
