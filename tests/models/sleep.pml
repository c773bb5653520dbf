/* Sleeping and waking: Signal::prepare, wait, notify and wake in shm/signal.h, as Feed and
   Publisher use them.

   Two readers sleep for three entries from two producers. No reader sleeps through an append
   that has returned. The tick is needed only after a death. */

#include "death.pml"

#define PRODUCERS 2
#define READERS 2

byte word;
byte entries;
/* The kernel's queue. */
bool asleep[READERS];
/* For the checks: the entries up to the latest append that has returned. */
byte announced;
byte producers_ended;

inline wake_all() { asleep[0] = false; asleep[1] = false }

proctype producer(byte me; byte left) {
  byte mine;
  {
    do
    :: d_step { left > 0 -> left--; entries++; mine = entries };
       if
       :: word & 1 ->
#ifdef BIT_IS_CLEARED_BEFORE_THE_WAKE
          word++;
          d_step { wake_all() }
#else
          d_step { word++; wake_all() } /* FUTEX_WAKE_OP */
#endif
       :: else
       fi;
       d_step { announced = (mine > announced -> mine : announced); mine = 0 }
    :: else -> break
    od
  } unless { dead == me };
  atomic { left = 0; mine = 0; producers_ended++ }
}

proctype reader(byte me) {
  byte read, ticket;
  {
    skip;
look:
    do
    :: atomic { entries > read -> read = entries }
    :: else ->
       d_step { word = word | 1; ticket = word };
#ifndef SLEEPER_DOES_NOT_LOOK_AGAIN
       if
       :: d_step { entries > read -> ticket = 0 }; goto look
       :: else
       fi;
#endif
       d_step { asleep[me - PRODUCERS] = word == ticket; ticket = 0 }; /* FUTEX_WAIT */
       if
       :: !asleep[me - PRODUCERS]
       :: timeout -> /* Nothing else can move, so only the tick is left. */
          assert(producers_ended == PRODUCERS && read >= announced);
          assert(read == entries || dead != NOBODY);
          break
       fi
    od
  } unless { dead == me };
  atomic { read = 0; ticket = 0 }
}

init {
  atomic { run producer(0, 2); run producer(1, 1); run reader(2); run reader(3) };
  /* The readers are alike, so it is no matter which of them dies. */
  perhaps_kill_one_of(PRODUCERS + 1)
}
