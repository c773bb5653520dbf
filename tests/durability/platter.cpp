#include "tests/durability/platter.h"

#include <algorithm>

namespace shmstream::test {
namespace {

using CallKind = DiskCall::Kind;

void change_contents(std::string& bytes, const DiskCall& call) {
  if (call.kind == CallKind::truncate) return bytes.resize(call.offset);
  bytes.resize(std::max(bytes.size(), call.offset + call.bytes.size()));
  bytes.replace(call.offset, call.bytes.size(), call.bytes);
}

void change_names(std::map<std::string, std::size_t>& names, const DiskCall& call) {
  if (call.kind != CallKind::create) names.erase(call.name);
  if (call.kind != CallKind::unlink) {
    names[call.kind == CallKind::rename ? call.new_name : call.name] = call.file;
  }
}

/// Some sectors of the write arrive. Where the file has grown, the others may hold anything.
void tear(std::string& bytes, const DiskCall& write, std::mt19937& random) {
  constexpr std::uint64_t sector = 512;
  const std::uint64_t end = write.offset + write.bytes.size();
  const std::uint64_t one_lost_in = 2 + random() % (1 + write.bytes.size() / sector);
  for (std::uint64_t at = write.offset, next = 0; at < end; at = next) {
    next = std::min(end, (at / sector + 1) * sector);
    if (random() % one_lost_in != 0) {
      change_contents(bytes,
                      {CallKind::write, 0, at, write.bytes.substr(at - write.offset, next - at)});
    } else if (next > bytes.size() && random() % 2 == 0) {
      bytes.resize(next, static_cast<char>(random()));
    }
  }
}

}  // namespace

void Platter::apply(const DiskCall& call) {
  switch (call.kind) {
    case CallKind::write:
    case CallKind::truncate:
      files_.at(call.file).unsynced.push_back(call);
      break;
    case CallKind::sync:
      files_.at(call.file) = {contents(call.file), {}};
      break;
    case CallKind::failed_sync:
      // The kernel marks the pages clean, so the next sync succeeds without them.
      files_.at(call.file).unsynced.clear();
      break;
    case CallKind::create:
      files_.resize(std::max(files_.size(), call.file + 1));
      files_[call.file].unsynced.push_back({CallKind::truncate});
      [[fallthrough]];
    case CallKind::rename:
    case CallKind::unlink:
      change_names(names_, call);
      unsynced_names_.push_back(call);
      break;
    case CallKind::sync_directory:
      synced_names_ = names_;
      unsynced_names_.clear();
      break;
    case CallKind::sync_parent:
      anchored_ = true;
      break;
    case CallKind::no_effect:
      break;
  }
}

std::string Platter::contents(std::size_t file) const {
  std::string bytes = files_.at(file).synced;
  for (const DiskCall& call : files_[file].unsynced) change_contents(bytes, call);
  return bytes;
}

bool Platter::all_synced() const {
  const auto synced = [&](const auto& named) {
    return files_[named.second].unsynced.empty() ||
           contents(named.second) == files_[named.second].synced;
  };
  return anchored_ && unsynced_names_.empty() && std::ranges::all_of(names_, synced);
}

Platter Platter::after_power_loss(Loss loss, std::mt19937& random) const {
  const auto survives = [&] { return loss == Loss::some ? random() % 2 == 0 : loss != Loss::all; };
  Platter after;
  after.files_.resize(files_.size());
  after.anchored_ = anchored_ || survives();
  if (!after.anchored_) return after;
  after.names_ = synced_names_;
  for (const DiskCall& call : unsynced_names_) {
    if (survives()) change_names(after.names_, call);
  }
  after.synced_names_ = after.names_;
  for (const auto& [name, file] : after.names_) {
    std::string& bytes = after.files_[file].synced = files_[file].synced;
    for (const DiskCall& call : files_[file].unsynced) {
      if (call.kind == CallKind::write && loss == Loss::some) {
        tear(bytes, call, random);
      } else if (call.kind == CallKind::write && loss == Loss::contents) {
        bytes.resize(std::max(bytes.size(), call.offset + call.bytes.size()));
      } else if (survives()) {
        change_contents(bytes, call);
      }
    }
  }
  return after;
}

}  // namespace shmstream::test
