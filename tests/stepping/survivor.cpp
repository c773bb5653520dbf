#include "tests/stepping/survivor.h"

#include <fmt/core.h>

#include <filesystem>

namespace stepping {
namespace {

using namespace std::chrono_literals;

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw std::runtime_error(std::string{otherwise});
}

Tag intact_tag(const Entry& entry) {
  const std::optional<Tag> tag = test::tag_of(entry.data());
  if (!tag) throw std::runtime_error(entry.id().str() + " is torn");
  return *tag;
}

void add_fact(Facts& facts, const std::string& name, std::string value) {
  require(facts.emplace(name, std::move(value)).second, name + " came twice");
}

/// A stopped checkpointer is replaced after half a second, which need not really pass.
void sync_now(const Stream& stream) {
  for (;; skip_ahead(1s)) {
    try {
      return stream.sync(2ms);
    } catch (const Error& error) {
      if (error.code() != Errc::timeout) throw;
    }
  }
}

void verify_clean(const Stream& stream) {
  for (const Problem& problem : stream.verify().problems) require(false, problem.message);
}

void list_entries(const Stream& stream, Facts& facts) {
  const Batch entries = stream.range();
  const StreamInfo info = stream.info();
  require(entries.size() == info.length, "the length is not the number of entries");
  Id previous;
  Tag filler = 0;
  std::size_t fillers = 0;
  for (const Entry& entry : entries) {
    require(std::exchange(previous, entry.id()) < entry.id(), "the IDs do not rise");
    const Tag tag = intact_tag(entry);
    if (tag < first_filler) {
      add_fact(facts, fmt::format("sample {}", tag), entry.id().str());
    } else {
      require(std::exchange(filler, tag) < tag, "the fillers are out of order");
      ++fillers;
    }
  }
  // How far back the latest entries go depends on what is pinned.
  if (info.retain != Retain::latest) facts["fillers"] = std::to_string(fillers);
  facts["top"] = info.top_id.str();
  facts["added"] = std::to_string(info.entries_added);
  facts["keys"] = std::to_string(info.dedup.keys);
}

void list_group(const Group& group, Facts& facts) {
  const GroupInfo info = group.info();
  const std::vector<PendingRow> rows = group.pending();
  require(rows.size() == info.pending, "the pending count is not the number of rows");
  facts[info.name + " cursor"] = info.last_delivered_id.str();
  facts[info.name + " max_deliveries"] = std::to_string(info.settings.max_deliveries);
  facts[info.name + " dead-lettered"] = std::to_string(info.dead_lettered);
  for (const PendingRow& row : rows) {
    facts[fmt::format("{} row {}", info.name, row.id.str())] =
        fmt::format("{}*{}", row.consumer.value_or("nobody"), row.deliveries);
  }
}

}  // namespace

const Stream& Survivor::stream() {
  if (!stream_ || stream_->gone()) stream_ = Stream::open(stream_name, options_);
  return *stream_;
}

void Survivor::close() {
  if (stream_ && !stream_->gone()) sync_now(*stream_);
  stream_.reset();
}

Facts Survivor::look() {
  if (!stream_ || stream_->gone()) stream_ = Stream::find(stream_name, options_);
  Facts facts;
  if (!stream_) return facts;
  list_entries(*stream_, facts);
  for (const Group& group : stream_->groups()) list_group(group, facts);
  if (const auto dead =
          Stream::find(stream_->dead_letter_name(), {.location = options_.location})) {
    for (const Entry& letter : dead->range()) {
      add_fact(facts, fmt::format("letter {}", intact_tag(letter)),
               std::string{letter[dead_letter::id_field]});
    }
  }
  return facts;
}

void Survivor::observe(std::string_view moment) {
  for (auto& [name, value] : look()) facts_[fmt::format("{}: {}", moment, name)] = std::move(value);
}

void Survivor::check_mark() {
  if (!durable() || !stream_) return;
  const test::Sandbox elsewhere;
  std::filesystem::copy(options_.location.data_dir, elsewhere.location().data_dir,
                        std::filesystem::copy_options::recursive);
  const Stream copy = elsewhere.open(stream_name, {.create = Create::never});
  const Id first = stream_->info().first_id;
  const Id mark = stream_->durable_id();
  require(describe(copy.range(first, mark)) == describe(stream_->range(first, mark)),
          "the files do not reach the durable mark");
}

void Survivor::drain(std::string_view moment) {
  for (const Group& group : stream().groups()) {
    Consumer consumer = group.consumer("survivor", {.on_gap = OnGap::report});
    while (Batch batch = consumer.try_read(256)) {
      for (const Entry& entry : batch) {
        if (const Tag tag = intact_tag(entry); tag < first_filler) {
          add_fact(facts_, fmt::format("{}: {} gave {}", moment, group.name(), tag),
                   std::to_string(entry.deliveries()));
        }
      }
      require(batch.ack() == batch.size(), "a live consumer lost some of its batch");
    }
    const GroupInfo info = group.info();
    require(info.lag == 0 && info.nacked == 0, "a group did not drain");
    for (const ConsumerInfo& member : group.consumers()) {
      require(member.tie != ConsumerInfo::Tie::dead || member.pending == 0, "the dead keep rows");
    }
  }
}

std::uint64_t Survivor::blocks() {
  const StreamInfo info = stream().info();
  return info.log_memory / info.segment_size;
}

std::uint64_t Survivor::fill(std::uint64_t count, std::size_t size) {
  Producer producer = stream().producer();
  for (std::uint64_t done = 0; done != count; ++done, ++next_filler_) {
    const std::string bytes = sample(next_filler_, size);
    if (producer.try_append(bytes)) continue;
    if (!durable()) return done;
    sync_now(stream());
    if (!producer.try_append(bytes, {}, 1min)) return done;
  }
  return count;
}

void Survivor::must_fill(std::uint64_t count, std::size_t size) {
  require(fill(count, size) == count, "an append found no room");
}

void Survivor::lap() {
  constexpr std::uint64_t left_free = 16;
  must_fill(2 * left_free);
  observe("lapping");
  drain("lapping");
  for (const Group& group : stream().groups()) {
    for (const PendingRow& row : group.pending()) group.ack({&row.id, 1});
  }
  stream().trim({.max_len = 0});
  sync_now(stream());
  // A short read then ends in one segment, and so does not depend on the pins that it has left.
  must_fill(4, small_size);
  // Two of these cover a segment almost wholly, so that a stray write tears one.
  constexpr std::size_t half_size = 1850;
  must_fill(2 * (blocks() - left_free), half_size);
}

void Survivor::empty() {
  for (const Group& group : stream().groups()) stream().destroy_group(group.name());
  stream().trim({.max_len = 0});
  // The blocks of a large entry leave with its segment, so that one is left behind.
  must_fill(2);
  sync_now(stream());
  stream().trim({.max_len = 0});
}

void Survivor::measure_capacity() {
  empty();
  const std::uint64_t all = blocks();
  fill(all + all / 4);
  if (durable()) return;
  require(stream().length() + 1 >= all, "the stream holds less than it did");
  empty();
  facts_["state memory"] = std::to_string(stream().info().state_memory_used);
}

void Survivor::reboot() {
  if (!durable()) return;
  const Facts before = look();
  close();
  sandbox_.reboot();
  require(look() == before, "the stream came back changed after a reboot");
}

void Survivor::audit() {
  verify_clean(stream());
  empty();
  const std::string dead_letters = stream().dead_letter_name();
  close();
  verify_clean(stream());
  const StreamInfo info = stream().info();
  require(info.log_memory_used == info.segment_size, "the empty stream keeps several segments");
  require(stream().processes().empty(), "a process is still attached");
  stream_.reset();

  Stream::remove(dead_letters, options_.location);
  require(Stream::remove(stream_name, options_.location), "the stream could not be removed");
  for (const std::string& directory : {options_.location.dir, options_.location.data_dir}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(directory)) {
      require(false, file.path().string() + " was left behind");
    }
  }
}

}  // namespace stepping
