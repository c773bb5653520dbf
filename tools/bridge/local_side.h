#pragma once

#include <shmstream/stream.h>

#include <optional>
#include <string>
#include <utility>

#include "tools/bridge/side.h"

namespace shmctl {

/// A stream on this host, as one end of a bridge.
class LocalSide final : public Side {
 public:
  explicit LocalSide(shmstream::Stream stream) : stream_(std::move(stream)) {}

  /// Makes it a source. A `consumed` stream gets a group of this name, which keeps it from
  /// dropping what the bridge has yet to copy.
  void serve_as_source(const std::string& group);

  [[nodiscard]] std::string name() const override { return "stream " + stream_.name(); }
  SideState state() override;
  const Chunk& read(shmstream::Id first, shmstream::Id last, std::size_t count,
                    Order order) override;

  bool wait_after(shmstream::Id id) override;
  bool wait_safe(shmstream::Id id) override;
  void release(shmstream::Id id) override;

  void append(const Chunk& chunk, std::span<const Chunk::Item> items, Tip expected) override;
  void set_added(Tip tip) override { stream_.set_top({tip.id, tip.added}); }
  void finish() override { stream_.sync(); }

 private:
  void append_when_room(shmstream::Payload payload, shmstream::Id id);

  shmstream::Stream stream_;
  std::optional<shmstream::Producer> producer_;
  std::optional<shmstream::Reader> reader_;
  std::optional<shmstream::Group> hold_;
  std::optional<shmstream::Id> released_;
  bool durable_ = false;
  shmstream::Batch batch_;
  Chunk chunk_;
};

}  // namespace shmctl
