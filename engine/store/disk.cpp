#include "engine/store/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdio>

namespace shmstream::engine {

void Disk::start(const Write& write) {
  for (std::size_t done = 0; done < write.bytes.size();) {
    done += write_some(*write.file, write.bytes.subspan(done), write.offset + done);
  }
  if (write.then != Then::write_more) sync_data(*write.file);
}

std::size_t Disk::write_some(const shm::Descriptor& file, std::span<const std::byte> bytes,
                             std::uint64_t offset) {
  const ssize_t written =
      pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (written < 0 && errno != EINTR) shm::throw_errno("cannot write");
  return written < 0 ? 0 : written;
}

void Disk::sync_data(const shm::Descriptor& file) {
  if (fdatasync(file.get()) != 0) shm::throw_errno("cannot sync");
}

void Disk::sync_directory(const shm::Descriptor& directory) {
  if (fsync(directory.get()) != 0) shm::throw_errno("cannot sync the data directory");
}

void Disk::truncate(const shm::Descriptor& file, std::uint64_t size) {
  if (ftruncate(file.get(), static_cast<off_t>(size)) != 0) shm::throw_errno("cannot truncate");
}

shm::Descriptor Disk::create(const shm::Descriptor& directory, const std::string& name) {
  shm::Descriptor file(openat(directory.get(), name.c_str(),
                              O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW,
                              S_IRUSR | S_IWUSR));
  if (!file) shm::throw_errno("cannot create " + name);
  return file;
}

bool Disk::rename(const shm::Descriptor& directory, const std::string& from,
                  const std::string& to) {
  if (renameat(directory.get(), from.c_str(), directory.get(), to.c_str()) == 0) return true;
  if (errno != ENOENT) shm::throw_errno("cannot rename " + from);
  return false;
}

bool Disk::unlink(const shm::Descriptor& directory, const std::string& name) {
  if (unlinkat(directory.get(), name.c_str(), 0) == 0) return true;
  if (errno != ENOENT) shm::throw_errno("cannot delete " + name);
  return false;
}

std::uint64_t Disk::free_space(const shm::Descriptor& directory) {
  struct statvfs space {};
  if (fstatvfs(directory.get(), &space) != 0) shm::throw_errno("cannot measure the disk");
  // Some file systems have no size to report.
  return space.f_blocks == 0 ? ~std::uint64_t{0} : space.f_bavail * space.f_frsize;
}

}  // namespace shmstream::engine
