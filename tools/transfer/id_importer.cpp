#include "tools/transfer/id_importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace shmctl {

IdImporter::IdImporter(ImportJob& job, const shmstream::Options& open)
    : job_(job), feeder_(job.options.stream, open), before_(stream_.info()) {}

void IdImporter::add(std::string_view line) {
  const Record record = job_.parser.exported(line);
  if (!record.section.empty()) {
    throw BadLine(
        fmt::format("a `{}` line belongs in a backup, but the file has no header", record.section));
  }
  add_entry(record);
}

void IdImporter::add_entry(const Record& record) {
  if (record.id <= previous_) {
    throw BadLine(
        fmt::format("ID {} is not above {}, the one before it", record.id.str(), previous_.str()));
  }
  previous_ = record.id;
  if (record.id > before_.top_id) {
    feeder_.append(record.fields, record.id);
    ++job_.totals.entries;
  } else if (job_.options.resume) {
    expect_imported(record);
    ++job_.totals.skipped;
  } else {
    throw std::runtime_error(fmt::format(
        "ID {} is not above the stream's top ID {}: add --resume to go on with an earlier import, "
        "or import into a new stream",
        record.id.str(), before_.top_id.str()));
  }
}

void IdImporter::expect_imported(const Record& record) {
  if (!cursor_) cursor_.emplace(stream_, record.id, before_.top_id);
  while (cursor_->get() && cursor_->get()->id() < record.id) cursor_->advance();
  const std::optional<shmstream::Entry> entry = cursor_->get();
  if (entry && entry->id() == record.id) {
    if (std::ranges::equal(*entry, record.fields)) return;
    throw std::runtime_error(
        fmt::format("the stream has other fields under ID {}, so it was not filled from this file",
                    record.id.str()));
  }
  // Consumers and trims go on meanwhile, so the figures may need a fresh look.
  const auto could_be_dropped = [&](const shmstream::StreamInfo& info) {
    return absent_ < info.entries_added - info.length &&
           (info.length == 0 || record.id < info.first_id || record.id <= info.max_deleted_id);
  };
  if (!could_be_dropped(latest_) && !could_be_dropped(latest_ = stream_.info())) {
    throw std::runtime_error(
        fmt::format("the stream is at {} and never had ID {}, so it was not filled from this file",
                    before_.top_id.str(), record.id.str()));
  }
  ++absent_;
}

}  // namespace shmctl
