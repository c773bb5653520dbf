#pragma once

// What order_gateway and risk_check agree on.

#include <shmstream/shmstream.h>

#include <array>
#include <cstdint>
#include <type_traits>

struct Order {
  std::uint64_t number;
  std::array<char, 8> symbol;
  std::int64_t price_cents;
  std::uint32_t quantity;
  std::uint32_t account;
};

// Processes share it as plain bytes, which the stream aligns to 8.
static_assert(std::has_unique_object_representations_v<Order> && alignof(Order) <= 8);

/// An order's space is reused once every group has acknowledged it.
inline shmstream::Stream open_orders() {
  return shmstream::Stream::open("orders", {.retain = shmstream::Retain::consumed});
}
