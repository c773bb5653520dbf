#include "shm/directory.h"

#include <xxhash.h>

#include <algorithm>

namespace shmstream::shm {
namespace {

constexpr std::size_t piece_bytes = sizeof(Name::Piece::text);

}  // namespace

Digest Digest::of(std::string_view bytes, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.high64, hash.low64};
}

std::uint64_t Name::records() const {
  return 1 + round_up<std::uint64_t>(length, piece_bytes) / piece_bytes;
}

Ref<Name> Name::create(Transaction& tx, std::string_view text, std::uint32_t object) {
  Ref<Piece> next;
  for (std::size_t end = round_up(text.size(), piece_bytes); end != 0; end -= piece_bytes) {
    Piece piece{next, {}};
    text.copy(piece.text.data(), piece_bytes, end - piece_bytes);
    next = tx.create(piece);
  }
  return tx.create(Name{Digest::of(text), object, static_cast<std::uint32_t>(text.size()), next});
}

void Name::destroy(Transaction& tx, Ref<Name> name) {
  for (Ref<Piece> piece = tx.get(name).text; piece;) {
    tx.destroy(std::exchange(piece, tx.get(piece).next));
  }
  tx.destroy(name);
}

std::string Name::read(Transaction& tx, Ref<Name> name) {
  const Name record = tx.get(name);
  tx.require(record.length <= max_edits * piece_bytes, "a name is too long");
  std::string text;
  for (Ref<Piece> next = record.text; next && text.size() < record.length;) {
    const Piece piece = tx.get(next);
    text.append(piece.text.data(), std::min(piece_bytes, record.length - text.size()));
    next = piece.next;
  }
  return text;
}

}  // namespace shmstream::shm
