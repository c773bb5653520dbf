// The C API (C99 or later), over the same engine as <shmstream/shmstream.h>.
//
// - A call that can fail returns a shmstream_status, and shmstream_error_message() then says why.
// - A stream and a group are thread-safe. A producer, or a source with its batches, is for one
//   thread at a time.
// - Handles may be closed in any order, and closing NULL does nothing. The stream closes, and
//   flushes, with the last handle or batch that came from it.
// - NULL or zeroed options mean the defaults. A result that is not a handle may be NULL if you do
//   not want it.

#ifndef SHMSTREAM_SHMSTREAM_C_H
#define SHMSTREAM_SHMSTREAM_C_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// ---- Errors

typedef enum shmstream_status {
  SHMSTREAM_OK = 0,
  SHMSTREAM_INVALID_ARGUMENT = 1,  ///< A bad ID, name, size or option, or a NULL handle.
  SHMSTREAM_NOT_FOUND = 2,         ///< No such stream, entry or pending row.
  SHMSTREAM_NO_GROUP = 3,          ///< No such group, or it was destroyed.
  SHMSTREAM_EXISTS = 4,            ///< The stream or group is already there.
  SHMSTREAM_ID_TOO_SMALL = 5,      ///< The ID is not above the stream's top ID.
  SHMSTREAM_ID_EXHAUSTED = 6,      ///< The stream has used the last possible ID.
  SHMSTREAM_FULL = 7,              ///< No room in time; the message says what holds it.
  SHMSTREAM_LIMIT = 8,             ///< Past a stated limit, or the state memory is used up.
  SHMSTREAM_GAP = 9,               ///< Entries were dropped unread. See shmstream_batch_missed().
  SHMSTREAM_GONE = 10,             ///< The stream was removed. Open it again.
  SHMSTREAM_MISMATCH = 11,         ///< A named setting disagrees with the stream.
  SHMSTREAM_BUSY = 12,             ///< A live process holds the consumer name or the data.
  SHMSTREAM_DAMAGED = 13,          ///< A file is foreign, truncated or corrupt.
  SHMSTREAM_WRONG_VERSION = 14,    ///< A file has another format version.
  SHMSTREAM_PERMISSION = 15,       ///< The operating system refused access.
  SHMSTREAM_IO = 16,               ///< Any other failed system call.
  SHMSTREAM_TIMEOUT = 17,          ///< Nothing arrived, or became durable, in time.
  SHMSTREAM_NO_MEMORY = 100        ///< This process's own heap is used up.
} shmstream_status;

/// The cause and remedy of this thread's latest failure. Valid until its next one.
const char* shmstream_error_message(void);
/// The library's version, such as "0.1.0".
const char* shmstream_version(void);

// ---- Values

/// Timeouts are in nanoseconds. Zero does not wait; any negative one waits for ever.
#define SHMSTREAM_FOREVER INT64_C(-1)
#define SHMSTREAM_MS(count) (INT64_C(1000000) * (count))

typedef struct shmstream_id {
  uint64_t ms;
  uint64_t seq;
} shmstream_id;

/// Enough for any ID's text and its NUL.
#define SHMSTREAM_ID_SIZE 42

/// Reads "ms-seq" or "ms".
shmstream_status shmstream_id_parse(const char* text, shmstream_id* id);
/// Writes "ms-seq" into `text`, which has room for SHMSTREAM_ID_SIZE bytes, and returns `text`.
char* shmstream_id_format(shmstream_id id, char* text);

/// Bytes that belong to someone else. No NUL ends them.
typedef struct shmstream_bytes {
  const void* data;
  size_t size;
} shmstream_bytes;

static inline shmstream_bytes shmstream_text(const char* text) {
  shmstream_bytes bytes = {text, strlen(text)};
  return bytes;
}

typedef struct shmstream_field {
  shmstream_bytes name;
  shmstream_bytes value;
} shmstream_field;

/// What to append: `fields`, or if that is NULL, `data`, which reads back as the field "data".
typedef struct shmstream_payload {
  shmstream_bytes data;
  const shmstream_field* fields;
  size_t field_count;
} shmstream_payload;

typedef struct shmstream_stream shmstream_stream;
typedef struct shmstream_producer shmstream_producer;
typedef struct shmstream_group shmstream_group;
/// A reader, or a group's consumer.
typedef struct shmstream_source shmstream_source;
typedef struct shmstream_batch shmstream_batch;
typedef struct shmstream_entry shmstream_entry;

// ---- Streams

enum { SHMSTREAM_STORAGE_DURABLE = 1, SHMSTREAM_STORAGE_MEMORY = 2 };
enum { SHMSTREAM_RETAIN_ALL = 1, SHMSTREAM_RETAIN_CONSUMED = 2, SHMSTREAM_RETAIN_LATEST = 3 };
enum { SHMSTREAM_CREATE_NEVER = 1, SHMSTREAM_CREATE_EXCLUSIVE = 2 };

typedef struct shmstream_options {
  // Stored with the stream. One that is not zero and disagrees with it is SHMSTREAM_MISMATCH.
  int storage;            ///< Default: durable.
  int retain;             ///< Default: all.
  uint64_t memory;        ///< The region's ceiling in bytes. Default: 32 MiB.
  uint64_t state_memory;  ///< Its part for pending rows and the index. Default: a quarter.
  uint64_t max_len;
  uint64_t max_age_ms;
  uint64_t max_bytes;

  // For the files of a new stream.
  uint32_t mode;  ///< Default: 0600.
  const char* owner_group;

  // For this open alone.
  const char* dir;            ///< Default: $SHMSTREAM_DIR, or /dev/shm/shmstream-<uid>.
  const char* data_dir;       ///< Default: $SHMSTREAM_DATA_DIR, or $XDG_STATE_HOME/shmstream.
  int create;                 ///< Default: create the stream if it is missing.
  bool prefault;              ///< Take and map all of `memory` now.
  bool no_checkpoint;         ///< Leave the checkpointer's role to another process.
  int64_t append_timeout_ns;  ///< How long an append waits for room. Zero: the default, 5 s.
} shmstream_options;

shmstream_status shmstream_open(const char* name, const shmstream_options* options,
                                shmstream_stream** stream);
void shmstream_close(shmstream_stream* stream);
/// Deletes a stream and its data. Of the options it uses `dir` and `data_dir`.
shmstream_status shmstream_remove(const char* name, const shmstream_options* options);

shmstream_status shmstream_length(const shmstream_stream* stream, uint64_t* length);
/// The highest ID ever used, or 0-0.
shmstream_status shmstream_top_id(const shmstream_stream* stream, shmstream_id* id);
/// Fills `batch` with up to `max` entries from `first` to `last`, both included. NULL is that end
/// of the stream.
shmstream_status shmstream_range(const shmstream_stream* stream, const shmstream_id* first,
                                 const shmstream_id* last, size_t max, shmstream_batch* batch);
/// The same, newest first.
shmstream_status shmstream_reverse_range(const shmstream_stream* stream, const shmstream_id* last,
                                         const shmstream_id* first, size_t max,
                                         shmstream_batch* batch);
/// Removes the oldest entries until at most `max_len` are left.
shmstream_status shmstream_trim_to(const shmstream_stream* stream, uint64_t max_len,
                                   uint64_t* removed);
/// Removes the entries below `min_id`.
shmstream_status shmstream_trim_below(const shmstream_stream* stream, shmstream_id min_id,
                                      uint64_t* removed);
/// Deletes one entry, or returns SHMSTREAM_NOT_FOUND.
shmstream_status shmstream_erase(const shmstream_stream* stream, shmstream_id id);
/// Waits until every entry up to `id` survives power loss.
shmstream_status shmstream_wait_durable(const shmstream_stream* stream, shmstream_id id,
                                        int64_t timeout_ns);
/// Makes every append, ack, deletion, trim and group change so far durable.
shmstream_status shmstream_sync(const shmstream_stream* stream, int64_t timeout_ns);

// ---- Appending. With no room, a call waits for `append_timeout_ns`, then is SHMSTREAM_FULL.

shmstream_status shmstream_producer_open(const shmstream_stream* stream,
                                         shmstream_producer** producer);
void shmstream_producer_close(shmstream_producer* producer);

shmstream_status shmstream_append(shmstream_producer* producer, const void* data, size_t size,
                                  shmstream_id* id);
shmstream_status shmstream_append_fields(shmstream_producer* producer,
                                         const shmstream_field* fields, size_t count,
                                         shmstream_id* id);
/// Appends with a timeout of its own, and under `exact_id` unless that is NULL.
shmstream_status shmstream_try_append(shmstream_producer* producer, shmstream_payload payload,
                                      const shmstream_id* exact_id, int64_t timeout_ns,
                                      shmstream_id* id);
/// Appends unless `key` is known for `producer_name`; then `duplicate` is set, and `id` is the
/// earlier entry's. Retried after a kill at any point, it lands exactly once.
shmstream_status shmstream_append_once(shmstream_producer* producer, shmstream_payload payload,
                                       const char* producer_name, shmstream_bytes key,
                                       shmstream_id* id, bool* duplicate);
/// Appends in order. `ids` has room for `count` IDs. `appended` is set on SHMSTREAM_FULL too.
shmstream_status shmstream_append_batch(shmstream_producer* producer,
                                        const shmstream_payload* payloads, size_t count,
                                        shmstream_id* ids, size_t* appended);

/// Gives room for one entry, aligned to 8 bytes, to fill in place. It delays nobody. The producer
/// refuses other appends until it commits or cancels.
shmstream_status shmstream_reserve(shmstream_producer* producer, size_t size, void** data);
/// Appends the first `size` reserved bytes. After SHMSTREAM_FULL it can be called again.
shmstream_status shmstream_commit(shmstream_producer* producer, size_t size, shmstream_id* id);
void shmstream_cancel(shmstream_producer* producer);

// ---- Reading

/// A position is the last ID to skip, or one of these two.
#define SHMSTREAM_FROM_START NULL
#define SHMSTREAM_FROM_END (&shmstream_end_of_stream)
extern const shmstream_id shmstream_end_of_stream;

enum { SHMSTREAM_WAIT_SPIN = 1, SHMSTREAM_WAIT_SLEEP = 2 };

typedef struct shmstream_source_options {
  int wait;           ///< Default: spin for some microseconds while that pays, then sleep.
  bool durable_only;  ///< Return only entries that survive power loss.
  bool no_ack;        ///< For a consumer: entries count as done once delivered.
} shmstream_source_options;

/// A reader follows the stream in order, and holds nothing back from trims or reuse.
shmstream_status shmstream_reader_open(const shmstream_stream* stream, const shmstream_id* after,
                                       const shmstream_source_options* options,
                                       shmstream_source** reader);
/// Closing a consumer hands its pending entries back to the group.
void shmstream_source_close(shmstream_source* source);

/// Releases `batch`, then fills it with up to `max` entries as soon as there is one. Otherwise it
/// is left empty, with SHMSTREAM_TIMEOUT. After SHMSTREAM_GAP the next read goes on.
shmstream_status shmstream_read(shmstream_source* source, size_t max, int64_t timeout_ns,
                                shmstream_batch* batch);
/// A descriptor for poll or epoll, owned by the source. When it is readable, read with a zero
/// timeout until SHMSTREAM_TIMEOUT: that clears it.
shmstream_status shmstream_source_fd(shmstream_source* source, int* fd);
/// Sleeps until a read from one of `sources` may return something, and gives that one's index.
shmstream_status shmstream_wait_any(shmstream_source* const* sources, size_t count,
                                    int64_t timeout_ns, size_t* index);

/// A batch is made once and filled again and again. Its entries, and the bytes that they give, are
/// valid until it is filled, released or closed.
shmstream_status shmstream_batch_open(shmstream_batch** batch);
/// Empties it, so that the stream can reuse the memory. Entries without an ack stay pending.
void shmstream_batch_release(shmstream_batch* batch);
void shmstream_batch_close(shmstream_batch* batch);
size_t shmstream_batch_size(const shmstream_batch* batch);
/// NULL past the end.
const shmstream_entry* shmstream_batch_entry(const shmstream_batch* batch, size_t index);
/// Writes the ID and the field "data" of up to `capacity` entries, and returns their number. It is
/// the fastest way through plain entries.
size_t shmstream_batch_data(const shmstream_batch* batch, shmstream_id* ids, shmstream_bytes* data,
                            size_t capacity);
/// After SHMSTREAM_GAP: how many entries were dropped.
uint64_t shmstream_batch_missed(const shmstream_batch* batch);

// The calls on an entry cannot fail. The entry must not be NULL.

shmstream_id shmstream_entry_id(const shmstream_entry* entry);
/// The value of the field "data". It is aligned to 8 bytes when that is the only field.
shmstream_bytes shmstream_entry_data(const shmstream_entry* entry);
/// Gives the value of the first field called `name`, or returns false.
bool shmstream_entry_find(const shmstream_entry* entry, const char* name, shmstream_bytes* value);
/// Writes up to `capacity` fields, in order, and returns how many the entry has.
size_t shmstream_entry_fields(const shmstream_entry* entry, shmstream_field* fields,
                              size_t capacity);
/// How many times a group has delivered it, this time included.
uint32_t shmstream_entry_deliveries(const shmstream_entry* entry);
/// True for a pending entry whose data was trimmed or deleted. It has no fields.
bool shmstream_entry_deleted(const shmstream_entry* entry);

// ---- Consumer groups

typedef struct shmstream_group_info {
  uint64_t consumers;
  uint64_t pending;
  uint64_t lag;  ///< The exact number of entries not yet delivered.
  uint64_t missed;
  uint64_t redelivered;
  uint64_t dead_lettered;
  shmstream_id last_delivered_id;
} shmstream_group_info;

/// The group of this name. A new one starts at the first entry.
shmstream_status shmstream_group_open(const shmstream_stream* stream, const char* name,
                                      shmstream_group** group);
/// A new group that starts after a position, or SHMSTREAM_EXISTS.
shmstream_status shmstream_group_create(const shmstream_stream* stream, const char* name,
                                        const shmstream_id* after, shmstream_group** group);
void shmstream_group_close(shmstream_group* group);
/// Deletes the group and its pending rows.
shmstream_status shmstream_group_destroy(const shmstream_stream* stream, const char* name);
/// An entry that stays pending for `redeliver_after_ms` goes to another read; one that has failed
/// `max_deliveries` times goes to the stream "<name>:dead". Zero means never.
shmstream_status shmstream_group_configure(const shmstream_group* group,
                                           uint32_t redeliver_after_ms, uint32_t max_deliveries);
shmstream_status shmstream_group_get_info(const shmstream_group* group, shmstream_group_info* info);

/// Joins the group. If this process dies, the other members get its pending entries.
shmstream_status shmstream_consumer_open(const shmstream_group* group, const char* name,
                                         const shmstream_source_options* options,
                                         shmstream_source** consumer);

// For a consumer's batch. `count` is how many of its entries the consumer still held.

/// Acknowledges them. One that was nacked, or has gone to another member, stays pending.
shmstream_status shmstream_batch_ack(shmstream_batch* batch, size_t* count);
/// Hands the entries back to the group, to come again after the delay.
shmstream_status shmstream_batch_nack(shmstream_batch* batch, uint32_t delay_ms, size_t* count);
/// Restarts their `redeliver_after_ms` lease.
shmstream_status shmstream_batch_extend(shmstream_batch* batch, size_t* count);

// The same for one entry. SHMSTREAM_NOT_FOUND means that it is not pending or, for the last two,
// no longer this consumer's.

shmstream_status shmstream_ack(shmstream_source* consumer, shmstream_id id);
shmstream_status shmstream_nack(shmstream_source* consumer, shmstream_id id, uint32_t delay_ms);
shmstream_status shmstream_extend(shmstream_source* consumer, shmstream_id id);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
