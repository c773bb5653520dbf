#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct redisReader;

namespace shmctl {

/// One Redis reply, flat: each array is followed by its items. hiredis parses into it in place of
/// its own tree, which costs ten allocations an entry.
///
/// The `take` calls go through it in order, and throw if it has another shape than expected.
class Reply {
 public:
  /// Makes `reader` put its next reply here.
  void receive_from(redisReader& reader);

  /// The message, if the next value is an error.
  [[nodiscard]] std::optional<std::string_view> error() const;
  [[nodiscard]] bool done() const { return next_ == values_.size(); }

  /// The number of items that follow. Nil has none.
  std::size_t take_array();
  /// It lasts until the next reply. Nil is empty.
  std::string_view take_text();
  std::uint64_t take_number();
  /// Passes a value of any kind, with its items.
  void skip();

 private:
  struct Value {
    /// hiredis's REDIS_REPLY_ constant.
    int type;
    /// A number, an array's length, or the size of the text that is at `offset` in bytes_.
    std::uint64_t amount;
    std::size_t offset;
  };

  const Value& take();

  std::vector<Value> values_;
  std::string bytes_;
  std::size_t next_ = 0;
};

}  // namespace shmctl
