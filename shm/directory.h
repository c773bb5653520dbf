#pragma once

// Names in the heap: byte strings that lead to records.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "shm/radix_tree.h"

namespace shmstream::shm {

/// A 128-bit hash, which stands for the bytes themselves.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Digest of(std::string_view bytes, std::uint64_t seed = 0);
  [[nodiscard]] Key key() const { return make_key(high, low); }
  friend bool operator==(const Digest&, const Digest&) = default;
};

struct Name {
  struct Piece {
    Ref<Piece> next;
    std::array<char, record_bytes - 4> text;
  };

  Digest digest;
  std::uint32_t object;
  std::uint32_t length;
  Ref<Piece> text;

  [[nodiscard]] Key key() const { return digest.key(); }

  static Ref<Name> create(Transaction& tx, std::string_view text, std::uint32_t object);
  static void destroy(Transaction& tx, Ref<Name> name);
  static std::string read(Transaction& tx, Ref<Name> name);
  /// The records that it takes up.
  [[nodiscard]] std::uint64_t records() const;
};

/// The root of a set of names, kept inside a record. Its order is that of the hashes.
template <class T>
struct Directory {
  RadixTree<Name, &Name::key> names;
  std::uint32_t size = 0;

  [[nodiscard]] Ref<T> find(Transaction& tx, const Digest& digest) const {
    const Ref<Name> name = names.find(tx, digest.key());
    return {name ? tx.get(name).object : 0};
  }

  [[nodiscard]] Ref<Name> insert(Transaction& tx, std::string_view text, Ref<T> object) {
    const Ref<Name> name = Name::create(tx, text, object.index);
    names.insert(tx, name);
    ++size;
    return name;
  }

  void erase(Transaction& tx, Ref<Name> name) {
    names.erase(tx, name);
    Name::destroy(tx, name);
    --size;
  }

  /// Calls `visit(ref)` until it returns false.
  template <class Visit>
  void scan(Transaction& tx, Visit&& visit) const {
    names.scan(tx, 0, [&](Ref<Name>, const Name& name) { return visit(Ref<T>{name.object}); });
  }
};

}  // namespace shmstream::shm
