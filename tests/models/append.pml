/* The log: Publisher::claim, publish and repeat, roll_over, make_room, wipe, reap_seats and
   Cursor::read in engine/log, with the pins of shm/seats.h. A transaction is one step, as
   commit.pml shows that it may be.

   A busy producer laps a `latest` stream of two blocks, beside either one more producer or a
   reader. A swap lands only at the end of the log, IDs rise, a reader sees each entry whole and in
   its place, and no block is lost. */

#include "death.pml"

#define BLOCKS 2
#define CAPACITY 2
#define SEGMENTS 5
#define PINS 4

#define SEAL 1
#define RUN(id, entry) ((id) << 3 | (entry))
#define ID(slot) ((slot) >> 3)
#define ENTRY(slot) ((slot) & 7)
#define SLOT(index) slots[block * (CAPACITY + 1) + (index)]
#define WORKING_PIN pins[2 * me]
/* A producer's anchor, or the pin of a reader's batch. */
#define UPPER_PIN pins[2 * me + 1]

/* A block's place is one of these, or the seat that holds it. */
#define CLEAN 10
#define IN_SERVICE 11
#define PARKED 12

byte slots[BLOCKS * (CAPACITY + 1)];
/* Bit k is set once entry k's record has been written there. */
byte data[BLOCKS];
byte pins[PINS] = NOBODY;
/* The heap. */
byte place[BLOCKS] = CLEAN;
byte oldest, current;
byte block_of[SEGMENTS];
byte top_before[SEGMENTS];
/* For the checks: the entry that has each ID, and the last ID. */
byte history[8];
byte top;

/* Session::pin. Goes to `failed` if the segment has left. */
#ifdef PIN_IS_NOT_CHECKED
#define PIN_OR_GO_TO(failed) WORKING_PIN = block
#else
#define PIN_OR_GO_TO(failed) \
  WORKING_PIN = block; atomic { if :: oldest > segment -> goto failed :: else fi }
#endif

/* Passes the runs, and notes the last ID. */
inline count_runs() {
  do
  :: d_step { at < CAPACITY && SLOT(at) > SEAL -> last = ID(SLOT(at)); at++ }
  :: else -> break
  od
}

inline swap_or_go_to(failed) {
  atomic {
    if
    :: SLOT(at) == 0 ->
       assert(segment == current && last == top);
       last++; top = last; history[top] = entry;
       SLOT(at) = RUN(last, entry); at++
    :: else -> goto failed
    fi
  }
}

inline wipe() {
  do
#ifdef PINS_ARE_SCANNED_DOWNWARDS
  :: d_step { pin < PINS && pins[PINS - 1 - pin] != block -> pin++ }
#else
  :: d_step { pin < PINS && pins[pin] != block -> pin++ }
#endif
  :: else -> break
  od;
  if
  :: pin < PINS -> d_step { place[block] = PARKED; pin = 0 }
  :: else ->
     d_step { SLOT(0) = 0; SLOT(1) = 0; SLOT(2) = 0 };
     data[block] = 0;
     d_step { place[block] = CLEAN; pin = 0 }
  fi
}

#define UNPINNED_PARKED(b) \
  (place[b] == PARKED && pins[0] != b && pins[1] != b && pins[2] != b && pins[3] != b)
#define DEAD_KEEP_BLOCKS \
  (dead != NOBODY && (pins[2 * dead] != NOBODY || pins[2 * dead + 1] != NOBODY || \
                      place[0] == dead || place[1] == dead))

inline reap() {
  if :: place[0] == dead -> place[0] = PARKED :: else fi;
  if :: place[1] == dead -> place[1] = PARKED :: else fi;
  pins[2 * dead] = NOBODY; pins[2 * dead + 1] = NOBODY
}

proctype producer(byte me; byte entry; byte final) {
  byte segment, block, at, last, pin;
  {
    skip;
enter:
    UPPER_PIN = NOBODY;
    d_step { segment = current; block = block_of[current]; at = 0; last = top_before[current] };
claim:
    PIN_OR_GO_TO(enter);
#ifndef SWAP_COMES_BEFORE_THE_RECORD
    data[block] = data[block] | 1 << entry;
#endif
catch_up:
    count_runs();
    if
    :: at == CAPACITY || SLOT(at) == SEAL -> goto roll_over
    :: at == 1 && segment < 2 -> goto roll_over /* The data area is full first. */
    :: at < CAPACITY && SLOT(at) != SEAL
    fi;
    swap_or_go_to(catch_up);
#ifdef SWAP_COMES_BEFORE_THE_RECORD
    data[block] = data[block] | 1 << entry;
#endif
    if :: me == 0 -> UPPER_PIN = block :: else fi;
    WORKING_PIN = NOBODY;
next: skip;
    atomic {
      if
      :: entry == final -> goto done
      :: entry < final -> entry++; goto claim
      :: entry < final && UPPER_PIN == block && at < CAPACITY -> entry++ /* repeat */
      fi
    };
    data[block] = data[block] | 1 << entry;
    swap_or_go_to(claim);
    goto next;

roll_over:
    UPPER_PIN = NOBODY;
    do
    :: d_step { SLOT(at) <= SEAL -> SLOT(at) = SEAL }; break
    :: d_step { SLOT(at) > SEAL -> last = ID(SLOT(at)); at++ }
    od;
    atomic { WORKING_PIN = NOBODY; at = 0 };
install: skip;
    atomic {
      if
      :: current != segment -> goto enter
      :: current == segment && (place[0] == CLEAN || place[1] == CLEAN) ->
         current++;
         block_of[current] = (place[0] == CLEAN -> 0 : 1);
         place[block_of[current]] = IN_SERVICE;
         top_before[current] = last;
         goto enter
      :: else
      fi
    };
    atomic { /* make_room */
      if
      :: UNPINNED_PARKED(0) -> block = 0
      :: UNPINNED_PARKED(1) -> block = 1
      :: oldest < current -> block = block_of[oldest]; oldest++
      :: DEAD_KEEP_BLOCKS -> reap(); goto install
      :: else -> goto done /* The stream is full. */
      fi;
      place[block] = me
    };
    wipe();
    goto install;
done: skip;
    d_step { WORKING_PIN = NOBODY; UPPER_PIN = NOBODY }
  } unless { dead == me };
  atomic { entry = 0; segment = 0; block = 0; at = 0; last = 0; pin = 0; ended++ }
}

/* Takes three batches of one entry. Its position is the last ID that it has read. */
proctype reader(byte me) {
  byte segment, block, position, batches, slot;
  {
    skip;
find: skip;
    d_step { /* A reader that has been overtaken goes on at the head. */
      position = (position < top_before[oldest] -> top_before[oldest] : position);
      segment = current;
      do
      :: top_before[segment] > position -> segment--
      :: else -> break
      od;
      block = block_of[segment]
    };
read:
    PIN_OR_GO_TO(find);
    slot = SLOT(position - top_before[segment]);
    if :: slot > SEAL -> UPPER_PIN = block :: else fi;
    WORKING_PIN = NOBODY;
    d_step { /* The user looks at the batch. */
      if
      :: slot > SEAL ->
         position++;
         assert(ID(slot) == position && ENTRY(slot) == history[position]);
         assert(data[block] & 1 << ENTRY(slot))
      :: else
      fi
    };
    atomic {
      UPPER_PIN = NOBODY;
      batches++;
      if
      :: batches < 3 && slot == SEAL -> slot = 0; goto find
      :: batches < 3 && slot != SEAL -> slot = 0; goto read
      :: else
      fi
    }
  } unless { dead == me };
  atomic { segment = 0; block = 0; position = 0; batches = 0; slot = 0; ended++ }
}

init {
  atomic {
    place[0] = IN_SERVICE;
    run producer(0, 1, 4);
    if
    :: run producer(1, 5, 6)
    :: run reader(1)
    fi
  };
  perhaps_kill_one_of(2);
  ended == 2;
  d_step {
    if :: dead != NOBODY -> reap() :: else fi;
    assert(place[0] >= CLEAN && place[1] >= CLEAN);
    assert((place[0] == IN_SERVICE) + (place[1] == IN_SERVICE) == current - oldest + 1)
  }
}
