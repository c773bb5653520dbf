#pragma once

#include <shmstream/error.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "engine/region/failure.h"
#include "engine/region/layout.h"
#include "shm/heap.h"
#include "shm/mapping.h"
#include "shm/seats.h"

namespace shmstream::engine {

/// One process's mapping of a stream's region. Thread-safe: it changes nothing of its own.
class Region final : private shm::Faults {
 public:
  /// Maps a region that has been published, after checking that it is one and is whole.
  static std::unique_ptr<Region> attach(std::string_view name, const std::string& path,
                                        shm::Descriptor file);
  /// Makes a region with no name yet, in the directory of `path`. Its heap is empty.
  static std::unique_ptr<Region> draft(std::string_view name, const std::string& path,
                                       Charter charter);

  Region(std::string_view name, std::string path, shm::Descriptor file, const Charter& charter);

  /// Gives a draft its name. False if another region got there first.
  [[nodiscard]] bool publish() const;
  /// Takes and maps every page.
  void prefault() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Charter& charter() const { return charter_; }
  [[nodiscard]] bool durable() const { return charter_.settings.storage == Storage::durable; }
  [[nodiscard]] Retain retain() const { return charter_.settings.retain; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const shm::Mapping& mapping() const { return mapping_; }
  [[nodiscard]] Header& header() const { return header_; }
  [[nodiscard]] const shm::Heap& heap() const { return heap_; }
  [[nodiscard]] const shm::SeatTable& seats() const { return seats_; }
  [[nodiscard]] std::byte* block(std::uint32_t index) const;

  [[noreturn]] void fail(Errc code, std::string_view cause) const;
  [[noreturn]] void damaged(std::string_view what) const override;
  [[noreturn]] void exhausted(bool host) const override;
  /// Whether the region's file system could give another block.
  [[nodiscard]] bool host_has_room() const;
  /// Says that the region's file system is full, and what to do.
  [[nodiscard]] std::string host_is_full() const;

 private:
  std::string name_;
  std::string path_;
  Charter charter_;
  Geometry geometry_;
  shm::Mapping mapping_;
  Header& header_;
  shm::Heap heap_;
  shm::SeatTable seats_;
};

}  // namespace shmstream::engine
