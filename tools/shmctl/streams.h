#pragma once

// Finding the stream or group that the user named.

#include <shmstream/stream.h>

#include <string>
#include <string_view>
#include <vector>

namespace shmctl {

/// The Errc::not_found for a missing stream, with the nearest name.
[[noreturn]] void throw_no_stream(std::string_view name, const shmstream::Location& location);

/// Opens a stream that must exist, declining the checkpointer's role.
shmstream::Stream open_to_look(std::string_view name, const shmstream::Location& location);
/// Opens a stream that must exist.
shmstream::Stream open_to_change(std::string_view name, const shmstream::Location& location);

/// A group that must exist.
shmstream::Group existing_group(const shmstream::Stream& stream, std::string_view name);
std::vector<std::string> group_names(const shmstream::Stream& stream);

/// `named`, which must all exist, or every stream if it is empty.
std::vector<std::string> named_or_all(const std::vector<std::string>& named,
                                      const shmstream::Location& location);

/// Throws Errc::invalid_argument for a memory stream, on which `option` has no meaning.
void require_durable(const shmstream::Stream& stream, std::string_view option);

/// Waits until what this process changed is on disk. One that declined the checkpointer's role
/// does not wait for a checkpointer that is not there, but says what is at risk.
void flush_before_exit(const shmstream::Stream& stream, const shmstream::Options& options);

/// A command line about a stream, ready to paste into a shell. `options` are already quoted.
std::string command_for(const shmstream::Location& location, std::string_view verb,
                        std::string_view stream, std::string_view options = "");

}  // namespace shmctl
