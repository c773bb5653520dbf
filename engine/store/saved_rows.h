#pragma once

// A pending list as the state file has it. It keeps the heap's pages, so that the rows come back in
// the memory that they had:
//
//   a page:  | first ID (16) | size (1) | that many bytes, as run_packing.h has them |
//
// A run's owner is its place among the group's saved members, from 1.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/group/run_packing.h"

namespace shmstream::engine {

using SavedRows = std::vector<std::uint8_t>;

/// Adds a page's runs, which lie above those before.
void save_page(SavedRows& rows, std::span<const Run> runs);

/// Calls `visit(runs)` for each page. False if one is malformed.
bool each_saved_page(std::span<const std::uint8_t> rows, const std::function<void(Runs&)>& visit);

}  // namespace shmstream::engine
