#pragma once

namespace shmctl {

/// Fills the place of a closed standard input, output or error. Otherwise a stream's file could get
/// its number, and output would be written into the stream.
void occupy_closed_standard_descriptors();

/// For a process with many streams or clients: the usual soft limit is 1,024.
void raise_descriptor_limit();

inline constexpr int usual_pipe_size = 64 << 10;
inline constexpr int wide_pipe_size = 1 << 20;

/// Lets a pipe hold more, if the kernel agrees, so that its two ends work at once and not in turns.
/// A user's pipes share a quota, so call it only for one that was filled.
void widen_pipe(int fd);

}  // namespace shmctl
