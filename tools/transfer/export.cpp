#include <fmt/core.h>
#include <shmstream/stream.h>

#include <algorithm>
#include <stdexcept>

#include "tools/io/output.h"
#include "tools/io/progress.h"
#include "tools/io/stop.h"
#include "tools/text/entry_json.h"
#include "tools/text/units.h"
#include "tools/text/usage_error.h"
#include "tools/transfer/backup.h"
#include "tools/transfer/destination.h"
#include "tools/transfer/transfer.h"

namespace shmctl {
namespace {

constexpr std::size_t export_batch = 1024;

/// Writes the entries in the options' range that are not above the top ID in `info`.
std::uint64_t write_entries(const shmstream::Stream& stream, const shmstream::StreamInfo& info,
                            const ExportOptions& options, Output& out) {
  const shmstream::Id last = std::min(options.last, info.top_id);
  const bool whole = options.first <= info.first_id && last == info.top_id;
  auto reader = stream.reader(
      {.from = shmstream::From::id(options.first), .on_gap = shmstream::OnGap::report});
  ProgressMeter meter("export");
  std::uint64_t written = 0;
  std::uint64_t missed = 0;
  for (bool more = true; more;) {
    if (stop_requested()) throw std::runtime_error("stopped before the export was complete");
    {
      const shmstream::Batch batch = reader.try_read(export_batch);
      more = batch && (batch.empty() || batch.back().id() < last);
      if (written != 0) missed += batch.missed();
      for (const shmstream::Entry& entry : batch) {
        if (entry.id() > last) break;
        append_entry_json(out.buffer(), entry);
        ++written;
      }
    }
    // The batch is given back first, so that a stalled pipe holds none of the stream's memory.
    out.flush_if_large();
    if (!out.terminal()) meter.update(written, whole ? info.length : 0);
  }
  meter.clear();
  if (missed != 0) {
    note(fmt::format("the stream dropped {} before the export reached them",
                     format_entries(missed)));
  }
  return written;
}

}  // namespace

Transferred export_stream(const shmstream::Stream& stream, const ExportOptions& options) {
  if (options.groups &&
      (options.first != shmstream::Id::min() || options.last != shmstream::Id::max())) {
    throw UsageError("--groups backs up the whole stream, so it takes no --from or --to");
  }
  Destination destination(options.output, options.force);
  Output out(destination.fd());
  Transferred totals;
  if (options.groups) {
    const Snapshot snapshot(stream);
    snapshot.write_header(out);
    totals.entries = write_entries(stream, snapshot.info(), options, out);
    snapshot.write_state(out, totals);
  } else {
    totals.entries = write_entries(stream, stream.info(), options, out);
  }
  out.flush();
  destination.commit();
  return totals;
}

}  // namespace shmctl
