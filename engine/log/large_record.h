#pragma once

// A record too large for a segment lives in blocks of its own, named by a stub in the segment.
//
// The writer's seat holds the blocks while it fills them. Before each swap it notes the slot in the
// seat's intent. Afterwards it, or its reaper, joins the blocks to the segment if that slot holds
// the stub, and gives them back if not. Its pin keeps the segment from reuse until then.
//
// No pin keeps the blocks once their segment has left: they may be most of the pool. So a reader
// copies them first, and then checks that the segment is still in service.

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/log/loan.h"
#include "engine/log/record.h"
#include "engine/log/session.h"

namespace shmstream::engine {

/// The most stored bytes that one swap can publish in place.
std::uint32_t max_run_bytes(const Geometry& geometry);
std::uint64_t max_entry_size(const Geometry& geometry);

/// Writes the payload into blocks that the session's seat then holds, and its stub into `stub`.
/// False if there is no room by the deadline.
bool scatter(Session& session, const Encoded& payload, shm::Deadline& deadline,
             std::vector<std::uint32_t>& stub);

/// Copies the large record whose stub is at `offset` into the loan's own memory. Returns its body,
/// and makes `header` that body's. Null if the pinned segment has left meanwhile.
const std::byte* gather(const Session& session, const SegmentView& view, std::uint32_t offset,
                        RecordHeader& header, Loan& loan);

/// The first block of the record at `offset`, if it is a large one.
std::optional<std::uint32_t> first_block_of(const SegmentView& view, std::uint32_t offset);

}  // namespace shmstream::engine
