// The C API's sources, batches and entries.

#include <algorithm>
#include <array>
#include <span>

#include "engine/bindings/c/boundary.h"

namespace shmstream::c_api {
namespace {

Source& source_of(shmstream_source* source) {
  return std::visit([](Source& base) -> Source& { return base; },
                    required(source, "the source")->handle);
}

const Entry& entry_of(const shmstream_entry* entry) {
  return *reinterpret_cast<const Entry*>(entry);
}

/// Returns their number.
[[gnu::noinline]] std::size_t list_entries(const shmstream_batch& self) {
  if (self.listed == 0) std::ranges::copy(self.batch, self.listing.begin());
  return self.listed = self.batch.size();
}

shmstream_status nothing_arrived() {
  return fail(SHMSTREAM_TIMEOUT, "no entry arrived within the timeout");
}

}  // namespace

extern "C" {
#pragma GCC visibility push(default)

extern const shmstream_id shmstream_end_of_stream = {Id::max_part, Id::max_part};

shmstream_status shmstream_reader_open(const shmstream_stream* stream, const shmstream_id* after,
                                       const shmstream_source_options* options,
                                       shmstream_source** reader) {
  return open_handle(reader, [&] {
    const auto given = options == nullptr ? shmstream_source_options{} : *options;
    return shmstream_source{stream_of(stream).reader(
        {.from = position_of(after), .wait = wait_of(given), .durable_only = given.durable_only})};
  });
}

void shmstream_source_close(shmstream_source* source) { delete source; }

shmstream_status shmstream_read(shmstream_source* source, size_t max, int64_t timeout_ns,
                                shmstream_batch* batch) {
  return guarded([&] {
    shmstream_batch& result = emptied(batch);
    try {
      result.hold(source_of(source).read(max, timeout_of(timeout_ns)));
    } catch (const GapError& gap) {
      result.missed = gap.missed();
      throw;
    }
    return result.batch ? SHMSTREAM_OK : nothing_arrived();
  });
}

shmstream_status shmstream_source_fd(shmstream_source* source, int* fd) {
  return guarded([&] { give(fd, source_of(source).fd()); });
}

shmstream_status shmstream_wait_any(shmstream_source* const* sources, size_t count,
                                    int64_t timeout_ns, size_t* index) {
  return guarded([&] {
    std::array<Source*, limits::wait_sources> all{};
    if (count > all.size()) {
      throw Error(Errc::limit, "one wait takes at most " + std::to_string(all.size()) + " sources");
    }
    for (std::size_t i = 0; i < count; ++i) {
      all[i] = &source_of(required(sources, "the list of sources")[i]);
    }
    const auto ready = wait_any(std::span{all}.first(count), timeout_of(timeout_ns));
    if (!ready) return nothing_arrived();
    give(index, *ready);
    return SHMSTREAM_OK;
  });
}

shmstream_status shmstream_batch_open(shmstream_batch** batch) {
  return open_handle(batch, [] { return shmstream_batch{}; });
}

void shmstream_batch_release(shmstream_batch* batch) {
  if (batch != nullptr) batch->hold({});
}

void shmstream_batch_close(shmstream_batch* batch) { delete batch; }

size_t shmstream_batch_size(const shmstream_batch* batch) {
  return batch == nullptr ? 0 : batch->batch.size();
}

const shmstream_entry* shmstream_batch_entry(const shmstream_batch* batch, size_t index) {
  if (batch == nullptr || (index >= batch->listed && index >= list_entries(*batch))) return nullptr;
  return reinterpret_cast<const shmstream_entry*>(&batch->listing[index]);
}

size_t shmstream_batch_data(const shmstream_batch* batch, shmstream_id* ids, shmstream_bytes* data,
                            size_t capacity) {
  if (batch == nullptr) return 0;
  std::size_t count = 0;
  for (const Entry& entry : batch->batch) {
    if (count == capacity) break;
    if (ids != nullptr) ids[count] = to_c(entry.id());
    if (data != nullptr) data[count] = to_c(entry.data());
    ++count;
  }
  return count;
}

uint64_t shmstream_batch_missed(const shmstream_batch* batch) {
  return batch == nullptr ? 0 : batch->missed;
}

shmstream_id shmstream_entry_id(const shmstream_entry* entry) { return to_c(entry_of(entry).id()); }

shmstream_bytes shmstream_entry_data(const shmstream_entry* entry) {
  return to_c(entry_of(entry).data());
}

bool shmstream_entry_find(const shmstream_entry* entry, const char* name, shmstream_bytes* value) {
  const auto found = entry_of(entry).find(name);
  if (found) give(value, to_c(*found));
  return found.has_value();
}

size_t shmstream_entry_fields(const shmstream_entry* entry, shmstream_field* fields,
                              size_t capacity) {
  std::size_t count = 0;
  for (const Field& field : entry_of(entry)) {
    if (count < capacity) fields[count] = {to_c(field.name), to_c(field.value)};
    ++count;
  }
  return count;
}

uint32_t shmstream_entry_deliveries(const shmstream_entry* entry) {
  return entry_of(entry).deliveries();
}

bool shmstream_entry_deleted(const shmstream_entry* entry) { return entry_of(entry).deleted(); }

#pragma GCC visibility pop
}  // extern "C"
}  // namespace shmstream::c_api
