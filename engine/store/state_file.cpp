#include "engine/store/state_file.h"

#include <shmstream/limits.h>

#include <algorithm>
#include <array>

#include "engine/store/block_format.h"

namespace shmstream::engine {
namespace {

struct CopyHeader {
  std::array<char, 12> magic;
  std::uint32_t version;
  std::uint64_t size;
  /// Of the payload, seeded with the version.
  std::uint64_t checksum;
};

constexpr std::array<char, 12> state_magic{'s', 'h', 'm', 's', 't', 'r',
                                           'e', 'a', 'm', '-', 's', '\n'};

class Packer {
 public:
  void raw(void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), first, first + size);
  }
  template <class List>
  void length(List& list) {
    std::uint64_t count = list.size();
    raw(&count, sizeof count);
  }

  std::vector<std::byte> bytes;
};

class Unpacker {
 public:
  explicit Unpacker(std::span<const std::byte> bytes) : rest_(bytes) {}

  void raw(void* data, std::size_t size) {
    sound_ = sound_ && size <= rest_.size();
    if (!sound_ || size == 0) return;
    std::memcpy(data, rest_.data(), size);
    rest_ = rest_.subspan(size);
  }
  template <class List>
  void length(List& list) {
    std::uint64_t count = 0;
    raw(&count, sizeof count);
    // No item is stored in less than half of its size here, which bounds what a bad count can take.
    sound_ = sound_ && count <= 2 * rest_.size() / sizeof(typename List::value_type);
    list.resize(sound_ ? count : 0);
  }
  [[nodiscard]] bool finished() const { return sound_ && rest_.empty(); }

 private:
  std::span<const std::byte> rest_;
  bool sound_ = true;
};

/// The payload's layout, for both directions.
template <class Codec>
void transcribe(Codec& codec, Snapshot& snapshot) {
  const auto value = [&](auto& item) { codec.raw(&item, sizeof item); };
  const auto values = [&](auto& list) {
    codec.length(list);
    codec.raw(list.data(), list.size() * sizeof list[0]);
  };
  value(snapshot.facts);
  values(snapshot.files);
  values(snapshot.tombstones);
  values(snapshot.keys);
  codec.length(snapshot.groups);
  for (SavedGroup& group : snapshot.groups) {
    values(group.name);
    value(group.facts);
    codec.length(group.members);
    for (SavedMember& member : group.members) {
      values(member.name);
      value(member.facts);
    }
    values(group.rows);
  }
}

/// Whether recovery can work with it. Only a forged file has a good checksum and fails this.
bool is_coherent(const Snapshot& snapshot) {
  const Snapshot::Facts& facts = snapshot.facts;
  const auto within = [&](Position position) { return position <= facts.mark; };
  const auto good_group = [&](const SavedGroup& group) {
    const auto good_run = [&](const Run& run) {
      return run.owner.index <= group.members.size() &&
             within(Position{ordinal(run.position) & ~Run::no_entry});
    };
    const auto well_named = [](const auto& named) {
      return named.name.size() <= limits::member_name;
    };
    bool good = well_named(group) && within(group.facts.cursor.position) &&
                group.members.size() <= limits::consumers &&
                std::ranges::all_of(group.members, well_named);
    const auto check = [&](const Runs& runs) { good &= std::ranges::all_of(runs, good_run); };
    return each_saved_page(group.rows, check) && good;
  };
  const auto good_grave = [&](const Tombstone& grave) {
    return grave.begin < grave.end && within(grave.end);
  };
  Position next = snapshot.files.empty() ? facts.mark : snapshot.files.front().first;
  const bool starts_in_time = next <= facts.head;
  const auto follows_on = [&](const FileSpan& span) {
    return span.first < span.end && span.first == std::exchange(next, span.end);
  };
  return facts.settings.storage == Storage::durable && facts.settings.retain <= Retain::latest &&
         ordinal(facts.mark) < Run::no_entry / 2 && within(facts.head) &&
         facts.trimmed_to <= facts.head && starts_in_time &&
         std::ranges::all_of(snapshot.files, follows_on) && next == facts.mark &&
         std::ranges::all_of(snapshot.tombstones, good_grave) &&
         std::ranges::all_of(snapshot.groups, good_group);
}

std::optional<Snapshot> read_copy(std::string_view name, const std::string& path,
                                  std::span<const std::byte> bytes) {
  if (bytes.size() < sizeof(CopyHeader)) return std::nullopt;
  const auto header = load_bytes<CopyHeader>(bytes.data());
  bytes = bytes.subspan(sizeof header);
  if (header.magic != state_magic || header.size > bytes.size()) return std::nullopt;
  bytes = bytes.first(header.size);
  if (header.checksum != checksum_of(bytes, header.version)) return std::nullopt;
  if (header.version != disk_version) {
    fail(name, Errc::version,
         fmt::format(
             "{} has disk format version {}, and this library has version {}; use a newer library",
             quote(path), header.version, disk_version));
  }
  Snapshot snapshot;
  Unpacker unpacker(bytes);
  transcribe(unpacker, snapshot);
  return unpacker.finished() && is_coherent(snapshot) ? std::optional{std::move(snapshot)}
                                                      : std::nullopt;
}

}  // namespace

std::uint64_t write_state(Disk& disk, const DataDir& directory, std::uint32_t epoch,
                          const Snapshot& snapshot) {
  Packer packer;
  std::vector<std::byte>& bytes = packer.bytes;
  bytes.resize(sizeof(CopyHeader));
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a Packer only reads
  transcribe(packer, const_cast<Snapshot&>(snapshot));
  const std::size_t copy_size = bytes.size();
  const std::span<const std::byte> payload = std::span{bytes}.subspan(sizeof(CopyHeader));
  store_bytes(bytes.data(), CopyHeader{state_magic, disk_version, payload.size(),
                                       checksum_of(payload, disk_version)});
  bytes.resize(2 * copy_size);
  std::memcpy(&bytes[copy_size], bytes.data(), copy_size);
  directory.replace(disk, state_name(epoch), bytes, snapshot.facts.settings);
  return bytes.size();
}

LoadedState read_state(std::string_view name, const DataDir& directory) {
  LoadedState state;
  shm::Descriptor file;
  // A checkpointer may replace the newest file between the listing and the opening.
  for (std::string tried; !file;) {
    const Listing listing = directory.list();
    const std::string newest =
        listing.states.empty() ? "state-*" : state_name(listing.states.back());
    state.file = directory.path_of(newest);
    if (newest == std::exchange(tried, newest))
      return {std::nullopt, state.file, quote(state.file) + " is missing"};
    file = directory.open_file(newest);
  }
  std::vector<std::byte> bytes(size_of(file));
  bytes.resize(read_at(file, bytes, 0));
  const std::span<const std::byte> whole{bytes};
  const std::span<const std::byte> second = whole.subspan(whole.size() / 2);
  state.snapshot = read_copy(name, state.file, whole);
  if (state.snapshot && std::ranges::equal(whole.first(whole.size() / 2), second)) return state;
  if (!state.snapshot) state.snapshot = read_copy(name, state.file, second);
  // A version field that alone has changed reads as damage, so the message names it too.
  const std::uint32_t claimed = whole.size() >= sizeof(CopyHeader)
                                    ? load_bytes<CopyHeader>(whole.data()).version
                                    : disk_version;
  state.problem =
      state.snapshot
          ? fmt::format("one of the two copies in {} is damaged; nothing is lost",
                        quote(state.file))
          : fmt::format(
                "{} is damaged (it claims disk format version {}, and this library has version {})",
                quote(state.file), claimed, disk_version);
  return state;
}

}  // namespace shmstream::engine
