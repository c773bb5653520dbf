// For LD_PRELOAD: SIGTERM comes at the last moment before the first write to standard output.

#define _GNU_SOURCE
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void* bytes, size_t size) {
  static int raised = 0;
  if (fd == STDOUT_FILENO && !raised) {
    raised = 1;
    raise(SIGTERM);
  }
  return syscall(SYS_write, fd, bytes, size);
}
