// Restores a backup: the settings, the entries, and then the counters and groups.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "tools/io/output.h"
#include "tools/text/digits.h"
#include "tools/transfer/backup.h"
#include "tools/transfer/id_importer.h"
#include "tools/transfer/importer.h"

namespace shmctl {
namespace {

using shmstream::Millis;

/// The values of a line that is not an entry, by name.
class Section {
 public:
  explicit Section(const Record& record) : record_(record) {}

  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const {
    const auto found = std::ranges::find(record_.fields, name, &shmstream::Field::name);
    return found == record_.fields.end() ? std::nullopt : std::optional{found->value};
  }

  [[nodiscard]] std::string_view text(std::string_view name) const {
    if (const auto value = find(name)) return *value;
    throw BadLine(fmt::format("the `{}` line lacks `{}`", record_.section, name));
  }

  template <typename Number = std::uint64_t>
  [[nodiscard]] Number number(std::string_view name) const {
    const auto value = try_number<Number>(text(name));
    if (!value || std::cmp_less(*value, 0)) refuse(name);
    return *value;
  }

  [[nodiscard]] Millis millis(std::string_view name) const {
    return Millis{number<Millis::rep>(name)};
  }

  [[nodiscard]] shmstream::Id id(std::string_view name) const {
    if (const auto id = shmstream::Id::try_parse(text(name))) return *id;
    refuse(name);
  }

  template <typename Enum>
  [[nodiscard]] Enum one_of(std::string_view name, std::initializer_list<Enum> choices) const {
    for (const Enum choice : choices) {
      if (to_string(choice) == text(name)) return choice;
    }
    refuse(name);
  }

 private:
  [[noreturn]] void refuse(std::string_view name) const {
    throw BadLine(fmt::format("`{}` cannot be `{:.40}`", name, text(name)));
  }

  Record record_;
};

template <typename Value>
void fill_in(std::optional<Value>& setting, Value saved) {
  if (!setting) setting = saved;
}

/// The user's options, with the header's settings where a new stream needs them.
shmstream::Options restore_options(const ImportOptions& options, const Section& header) {
  using shmstream::Retain;
  using shmstream::Storage;
  if (header.number("format") != backup_format) {
    throw std::runtime_error(fmt::format("the backup has format {}, and this shmctl reads only {}",
                                         header.number("format"), backup_format));
  }
  shmstream::Options open = options.open;
  if (shmstream::Stream::find(options.stream, open)) return open;
  fill_in(open.storage, header.one_of("storage", {Storage::durable, Storage::memory}));
  fill_in(open.retain, header.one_of("retain", {Retain::all, Retain::consumed, Retain::latest}));
  if (!open.memory) fill_in(open.state_memory, header.number("state_memory"));
  fill_in(open.memory, header.number("memory"));
  fill_in(open.limits.max_len, header.number("max_len"));
  fill_in(open.limits.max_age, header.millis("max_age_ms"));
  fill_in(open.limits.max_bytes, header.number("max_bytes"));
  fill_in(open.limits.flush_interval, header.millis("flush_interval_ms"));
  fill_in(open.limits.dedup_window,
          std::chrono::ceil<std::chrono::seconds>(header.millis("dedup_window_ms")));
  fill_in(open.limits.dedup_keys, header.number<std::uint32_t>("dedup_keys"));
  return open;
}

/// Groups are made at the stream's start, where they keep a `consumed` stream from dropping what
/// a later group needs. Their cursors are set last. So a group whose cursor has moved is complete,
/// perhaps in use, and a resumed restore leaves it alone.
class Restorer final : public IdImporter {
 public:
  Restorer(ImportJob& job, const Section& header)
      : IdImporter(job, restore_options(job.options, header)) {
    if (before_.top_id != shmstream::Id::min() && !job.options.resume && !job.options.from_line) {
      throw std::runtime_error(
          fmt::format("stream {} is not new: restore under another name, or add --resume to go on "
                      "with an earlier restore",
                      stream_.name()));
    }
  }

  void add(std::string_view line) override {
    const bool first = std::exchange(at_header_, false);
    if (ended_) throw BadLine("more follows the backup's `end` line");
    const Record record = job_.parser.exported(line);
    if (record.section.empty()) {
      add_entry(record);
      ++seen_.entries;
    } else if (record.section == "pending") {
      add_pending(Section{record});
    } else if (record.section == "consumer") {
      add_consumer(Section{record});
    } else if (record.section == "group") {
      add_group(Section{record});
    } else if (record.section == "counters") {
      set_counters(Section{record});
    } else if (record.section == "end") {
      end(Section{record});
    } else if (!first) {
      throw BadLine(fmt::format("a backup has no `{:.40}` line here", record.section));
    }
  }

  void pass(std::string_view /*line*/) override { at_header_ = false; }

  void finish() override {
    if (!ended_) {
      throw std::runtime_error(
          "the backup is cut short: it has no `end` line. Import a whole copy with --resume");
    }
  }

 private:
  struct OpenGroup {
    shmstream::Group group;
    shmstream::Id cursor;
    bool in_use;
  };

  void set_counters(const Section& line) {
    const shmstream::Id top = line.id("top_id");
    // A stream that has gone on since an earlier restore keeps its own.
    if (top == shmstream::Id::min() || stream_.top_id() > top) return;
    feeder_.set_top({top, line.number("entries_added"),
                     std::max(line.id("max_deleted_id"), before_.max_deleted_id)});
  }

  void add_group(const Section& line) {
    const std::string_view name = line.text("name");
    const shmstream::GroupChange settings{line.millis("redeliver_after_ms"),
                                          line.number<std::uint32_t>("max_deliveries")};
    const shmstream::Group group = stream_.group(name);
    const bool in_use = group.info().last_delivered_id != shmstream::Id::min();
    if (in_use) {
      note(fmt::format("group {} is there already, and stays as it is", name));
    } else {
      group.configure(settings);
      ++job_.totals.groups;
    }
    groups_.emplace(name, OpenGroup{group, line.id("last_delivered_id"), in_use});
    ++seen_.groups;
  }

  const OpenGroup& group_of(const Section& line) const {
    const auto found = groups_.find(line.text("group"));
    if (found != groups_.end()) return found->second;
    throw BadLine(fmt::format("no `group` line before this one names {}", line.text("group")));
  }

  void add_consumer(const Section& line) {
    const OpenGroup& open = group_of(line);
    if (!open.in_use) open.group.create_consumer(line.text("name"));
  }

  void add_pending(const Section& line) {
    ++seen_.pending;
    const OpenGroup& open = group_of(line);
    if (open.in_use) return;
    open.group.restore({.id = line.id("id"),
                        .consumer = std::optional<std::string>{line.find("consumer")},
                        .delivered = shmstream::Time{line.millis("delivered_ms")},
                        .deliveries = line.number<std::uint32_t>("deliveries")});
    ++job_.totals.pending;
  }

  void end(const Section& line) {
    const std::array<std::pair<std::string_view, std::uint64_t>, 3> counts{
        {{"entries", seen_.entries}, {"groups", seen_.groups}, {"pending", seen_.pending}}};
    for (const auto& [name, seen] : counts) {
      if (line.number(name) == seen || job_.options.from_line) continue;
      throw BadLine(fmt::format("lines were lost or added: `{}` is {}, but the file has {}", name,
                                line.number(name), seen));
    }
    for (const auto& [name, open] : groups_) {
      if (!open.in_use) open.group.seek(shmstream::From::after(open.cursor));
    }
    ended_ = true;
  }

  std::map<std::string, OpenGroup, std::less<>> groups_;
  Transferred seen_;
  bool at_header_ = true;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Importer> make_restorer(ImportJob& job, std::string_view first_line) {
  return std::make_unique<Restorer>(job, Section{job.parser.exported(first_line)});
}

}  // namespace shmctl
