/* Waking a team one member at a time: shm/turnstile.cpp, as Feed and Publisher use it.

   Two teams want the same queue. A producer appends two entries at once, and each member reads one
   entry and leaves. Without a death, nobody sleeps while its team has an entry to read. After one,
   the next append still wakes a member of each team.

   Counters are left out. In their place a wake voids the tickets that it would, and a mark spoils
   the swaps that it would. The common signal is that of sleep.pml, in one step. */

#include "death.pml"

#define PRODUCER 0
#define SURVIVOR 4
#define TEAM_OF(member) (member == 2 -> 2 : 1)
#define EACH_MEMBER(act) act(1); act(2); act(3)

mtype = { QUEUE, COMMON };

byte queue_team;
bool marked;
/* Whether nobody has marked the queue since this process read the marks. */
bool marks_unchanged[5];
/* What each member's ticket is for, or zero once it is void. */
mtype ticket[4];
/* The kernel's queues. */
bool asleep[4];
/* The entries that each team has yet to read. */
byte unread[3];
/* For the checks. A death in this state leaves two teams in one queue until their ticks. */
bool taking_over[4];

#define IN_QUEUE(m) (asleep[m] && ticket[m] == QUEUE)

inline wake_member(m) { asleep[m] = false; ticket[m] = 0 }
inline wake_if_common(m) { if :: ticket[m] == COMMON -> wake_member(m) :: else fi }
inline wake_if_queued(m) { if :: ticket[m] == QUEUE -> wake_member(m) :: else fi }
inline void_if_awake(m) { if :: ticket[m] == QUEUE && !asleep[m] -> ticket[m] = 0 :: else fi }

/* Turnstile::wake_queue, for one sleeper. */
inline wake_one(me) {
  if
  :: d_step { marked -> marks_unchanged[me] = true };
     atomic {
       EACH_MEMBER(void_if_awake);
       if
       :: IN_QUEUE(1) -> wake_member(1)
       :: IN_QUEUE(2) -> wake_member(2)
       :: IN_QUEUE(3) -> wake_member(3)
       :: else -> found_empty = true
       fi
     };
#ifdef A_SECOND_WAKE_MAKES_UP_FOR_A_LOST_MARK
     if
     :: found_empty -> marked = false; atomic { EACH_MEMBER(wake_if_queued); found_empty = false }
     :: else
     fi;
#endif
     d_step {
#ifdef ANY_WAKE_CLEARS_THE_MARK
       found_empty = true;
#endif
#ifdef A_NEWER_MARK_IS_CLEARED
       marks_unchanged[me] = true;
#endif
       marked = marked && !(found_empty && marks_unchanged[me]);
       found_empty = false; marks_unchanged[me] = false
     }
  :: else
  fi
}

inline notify(me) {
  d_step { EACH_MEMBER(wake_if_common) };
  wake_one(me)
}

inline prepare(me) {
  if
  :: queue_team != TEAM_OF(me) ->
     if
     :: marked -> goto in_common
     :: else ->
        d_step { queue_team = TEAM_OF(me); taking_over[me] = true };
        d_step {
#ifndef THE_LAST_TEAM_IS_LEFT_IN_THE_QUEUE
          EACH_MEMBER(wake_if_queued);
#endif
          taking_over[me] = false
        }
     fi
  :: else
  fi;
  ticket[me] = QUEUE;
  d_step { for (other in marks_unchanged) { marks_unchanged[other] = false }; other = 0 };
  marked = true;
  if
  :: queue_team != TEAM_OF(me) ->
in_common:
     ticket[me] = COMMON
  :: else
  fi
}

proctype producer() {
  bool found_empty;
  {
    /* An earlier append, whose entry has been taken already. */
    notify(PRODUCER);
    d_step { unread[1] = 2; unread[2] = 2 };
    notify(PRODUCER)
  } unless { dead == PRODUCER };
  found_empty = false
}

proctype member(byte me) {
  bool found_empty;
  byte other;
  {
    skip;
    do
    :: prepare(me);
       if
       :: d_step { unread[TEAM_OF(me)] > 0 -> unread[TEAM_OF(me)]--; ticket[me] = 0 }; break
       :: else
       fi;
       asleep[me] = ticket[me] != 0; /* FUTEX_WAIT */
end:   !asleep[me];
       if
       :: d_step { unread[TEAM_OF(me)] > 0 -> unread[TEAM_OF(me)]-- }; break
       :: else
       fi
    od;
#ifndef A_MEMBER_DOES_NOT_PASS_ON
    wake_one(me);
#endif
    skip
  } unless { dead == me };
  atomic { wake_member(me); found_empty = false }
}

init {
  bool found_empty;
  byte team_asleep;
  atomic { run producer(); run member(1); run member(2); run member(3) };
  /* Members 1 and 3 are alike. */
  perhaps_kill_one_of(3);
  timeout;
  assert(dead != NOBODY || !(asleep[1] || asleep[2] || asleep[3]));
  atomic {
    team_asleep = asleep[1] + asleep[3];
    notify(SURVIVOR);
    assert(taking_over[1] || taking_over[2] ||
           ((team_asleep == 0 || asleep[1] + asleep[3] < team_asleep) && !asleep[2]))
  }
}
