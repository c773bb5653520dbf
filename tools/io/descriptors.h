#pragma once

namespace shmctl {

/// Fills the place of a closed standard input, output or error. Otherwise a stream's file could get
/// its number, and output would be written into the stream.
void occupy_closed_standard_descriptors();

/// For a process with many streams or clients: the usual soft limit is 1,024.
void raise_descriptor_limit();

inline constexpr int usual_pipe_size = 64 << 10;
inline constexpr int wide_pipe_size = 1 << 20;

/// Lets `fd` hold more, if it is a pipe and the kernel agrees, so that its writer and its reader
/// work side by side and not in turns. A user's pipes share a quota, so this is for one that was
/// filled.
void widen_pipe(int fd);

}  // namespace shmctl
