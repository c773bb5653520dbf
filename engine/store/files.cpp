#include "engine/store/files.h"

#include "engine/log/collect.h"

namespace shmstream::engine {

void extend_files(Transaction& tx, const FileSpan& span) {
  tx.need(shm::Need::vital);
  Files& files = tx.edit(files_root);
  if (const Ref<FileSpan> last = files.by_position.last(tx);
      last && tx.get(last).file == span.file) {
    drop_file(tx, last);
  }
  const Ref<FileSpan> ref = tx.create(span);
  files.by_position.insert(tx, ref);
  files.by_id.insert(tx, ref);
  files.bytes += span.bytes;
  ++files.count;
}

void drop_file(Transaction& tx, Ref<FileSpan> span) {
  Files& files = tx.edit(files_root);
  files.by_position.erase(tx, span);
  files.by_id.erase(tx, span);
  files.bytes -= tx.get(span).bytes;
  --files.count;
  tx.destroy(span);
}

std::vector<FileSpan> list_files(Session& session) {
  std::vector<FileSpan> spans = collect<FileSpan>(
      session, [](Transaction& tx) { return tx.get(files_root).by_position; },
      [](Transaction& tx, Ref<FileSpan> ref) { return tx.get(ref); });
  // The last span is met again each time that it grows. The latest sighting counts.
  std::erase_if(spans, [&](const FileSpan& span) {
    return &span != &spans.back() && (&span + 1)->file == span.file;
  });
  return spans;
}

}  // namespace shmstream::engine
