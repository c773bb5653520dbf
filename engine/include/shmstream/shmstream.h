#pragma once

// The whole C++ API. Start at Stream.

#include <shmstream/batch.h>
#include <shmstream/consumer.h>
#include <shmstream/entries.h>
#include <shmstream/entry.h>
#include <shmstream/error.h>
#include <shmstream/group.h>
#include <shmstream/id.h>
#include <shmstream/info.h>
#include <shmstream/limits.h>
#include <shmstream/options.h>
#include <shmstream/producer.h>
#include <shmstream/reader.h>
#include <shmstream/stream.h>
#include <shmstream/watch.h>
