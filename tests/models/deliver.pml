/* A group: MemberFeed::fetch, deliver_new, settle_own, Redelivery::take and MemberWatch::probe in
   engine/group, and judge_oldest in engine/log/room.cpp. A transaction is one step, as commit.pml
   shows that it may be.

   Three members read four entries from a `consumed` stream, up to two at a time, and ack them one
   by one. One lease may run out. Each entry is new once, comes again only for a cause, stays in the
   log until it is acked, and is acked in the end. A run's record is freed with its last row. */

#include "death.pml"

#define MEMBERS 3
#define ENTRIES 4
#define RECORDS 4
#define ALL ((1 << ENTRIES) - 1)
#define BELOW(position) ((1 << (position)) - 1)
#define RELEASED 254

byte cursor;
byte head;
/* Runs. A record whose mask is zero is free. Bit k stands for position k. */
byte mask[RECORDS];
byte owner[RECORDS];
byte records_used;
bool lease_ran_out;
/* For the checks. */
byte delivered;
byte acked;

#define PENDING (mask[0] | mask[1] | mask[2] | mask[3])
#define OWNED_BY(who) \
  ((mask[0] && owner[0] == who) || (mask[1] && owner[1] == who) || \
   (mask[2] && owner[2] == who) || (mask[3] && owner[3] == who))

inline find_run(condition) {
  k = 0;
  do
  :: k < RECORDS && !(condition) -> k++
  :: else -> break
  od
}

/* The entry has been handled. The ack counts only while the row is still this member's. */
inline ack(row) {
  find_run(mask[k] & (row));
  if
  :: k < RECORDS && owner[k] == me ->
     assert(!(acked & (row)) && !(BELOW(head) & (row)));
     acked = acked | (row);
     mask[k] = mask[k] & ~(row);
     if :: mask[k] == 0 -> owner[k] = 0; records_used-- :: else fi
  :: else -> assert(lease_ran_out)
  fi;
  k = 0
}

proctype member(byte me) {
  byte seen, batch, k;
  {
    do
    :: d_step { batch -> ack(batch & -batch); batch = batch & (batch - 1) }
    :: d_step { /* Redelivery::take */
         !batch && OWNED_BY(RELEASED) ->
         find_run(mask[k] && owner[k] == RELEASED);
         assert(dead != NOBODY);
         owner[k] = me; batch = mask[k]; k = 0
       }
    :: d_step { /* The same, for a lease that has run out. */
         !batch && !lease_ran_out && PENDING ->
         find_run(mask[k]);
         lease_ran_out = true;
         owner[k] = me; batch = mask[k]; k = 0
       }
    :: d_step { /* MemberWatch::probe, and one dismiss_step */
         !batch && OWNED_BY(dead) ->
         find_run(mask[k] && owner[k] == dead);
         owner[k] = RELEASED; k = 0
       }
    :: d_step { !batch && cursor < ENTRIES -> seen = cursor }; /* survey */
       atomic { /* Cursor::read. A gap gives no entries. */
         if
         :: seen < head
         :: seen >= head -> batch = 1 << seen
         :: seen >= head && seen + 1 < ENTRIES -> batch = 3 << seen
         fi
       };
       d_step { /* The transaction that wins them. */
         if
#ifndef CURSOR_IS_NOT_COMPARED
         :: cursor != seen -> batch = 0
#endif
         :: !batch -> assert(cursor != seen) /* A group is never overtaken. */
         :: else ->
            assert(!(delivered & batch));
            delivered = delivered | batch;
            find_run(mask[k] == 0);
            mask[k] = batch; owner[k] = me; records_used++;
            cursor = seen + (batch == 1 << seen -> 1 : 2)
         fi;
         seen = 0; k = 0
       }
    :: !batch && acked == ALL -> break
    od
  } unless { dead == me };
  atomic { seen = 0; batch = 0; ended++ }
}

/* Frees segments of two entries, as far as GroupState::done_to allows. */
proctype recycler() {
  do
#ifdef PENDING_ROWS_HOLD_NOTHING_BACK
  :: d_step { cursor >= head + 2 -> head = head + 2 }
#else
  :: d_step { cursor >= head + 2 && !(PENDING & BELOW(head + 2)) -> head = head + 2 }
#endif
  :: head == ENTRIES -> break
  od
}

init {
  atomic { run member(0); run member(1); run member(2); run recycler() };
  /* The members are alike, so it is no matter which one dies. */
  perhaps_kill_one_of(1);
  ended == MEMBERS;
  assert(acked == ALL && records_used == 0)
}
