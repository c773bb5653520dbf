#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "tools/bridge/connection.h"
#include "tools/bridge/side.h"

namespace shmctl {

/// A stream in Redis or Valkey, as one end of a bridge.
///
/// In a bare pipeline one XADD can fail, as when memory runs out, and the next succeed, which
/// leaves a hole for good. So each chunk is a transaction. The next chunk is queued behind it to
/// keep the server busy, but its EXEC waits until the key is seen to be where it should.
class RedisSide final : public Side {
 public:
  RedisSide(Connection connection, std::string key)
      : connection_(std::move(connection)), key_(std::move(key)) {}

  [[nodiscard]] std::string name() const override;
  SideState state() override;
  const Chunk& read(shmstream::Id first, shmstream::Id last, std::size_t count,
                    Order order) override;

  bool wait_after(shmstream::Id id) override;

  void append(const Chunk& chunk, std::span<const Chunk::Item> items, Tip expected) override;
  void set_added(Tip tip) override;

 private:
  struct Range {
    shmstream::Id first;
    shmstream::Id last;
    std::size_t count;
    Order order;

    friend bool operator==(const Range&, const Range&) = default;
  };

  void request(const Range& range);
  /// Reads the replies that are still owed.
  void settle();
  void call(std::initializer_list<std::string_view> command);
  void receive_transaction(std::size_t appends);
  SideState state_in_reply();

  Connection connection_;
  std::string key_;
  /// The size of the transaction whose replies are still to be read.
  std::size_t unconfirmed_ = 0;
  /// A read that was sent before anybody asked for it.
  std::optional<Range> ahead_;
  Reply reply_;
  /// Apart from reply_, because chunk_ points into it.
  Reply entries_;
  Chunk chunk_;
};

}  // namespace shmctl
