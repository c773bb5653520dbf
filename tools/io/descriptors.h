#pragma once

namespace shmctl {

/// Fills the place of a closed standard input, output or error. Otherwise a stream's file could get
/// its number, and output would be written into the stream.
void occupy_closed_standard_descriptors();

/// For a process with many streams or clients: the usual soft limit is 1,024.
void raise_descriptor_limit();

}  // namespace shmctl
