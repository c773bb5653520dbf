#pragma once

/// Marks what the shared library exports. Everything else is hidden.
#define SHMSTREAM_API [[gnu::visibility("default")]]
