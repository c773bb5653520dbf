/* The transactional heap: Transaction::begin, load, publish, claim_journal and help, in
   shm/transaction.cpp and shm/commit.cpp.

   Three processes each read two cells and write their own number to both. They share two journals.
   A body that is not doomed sees one committed state, and the last state is the last commit's. */

#include "death.pml"

#define PROCESSES 3
#define JOURNALS 2

#define WORD(number, journal) ((number) << 2 | (journal) << 1 | 1)
#define NUMBER(word) ((word) >> 2)
#define JOURNAL(word) ((word) >> 1 & 1)
#define IS_OPEN(word) ((word) & 1)
#define CLOSED(word) ((word) & ~3)

byte commit;
byte value[2];
byte tag[2];
byte entry[2 * JOURNALS];
byte owner[JOURNALS] = NOBODY;
/* For the checks: what the latest transaction wrote. */
byte latest;

/* AtomicPair::replace */
inline replace(k, old_value, old_tag, new_value, new_tag) {
  if
  :: value[k] == old_value && tag[k] == old_tag -> value[k] = new_value; tag[k] = new_tag
  :: else
  fi
}

inline close(word) {
  if
  :: commit == word -> commit = CLOSED(word)
  :: else
  fi
}

inline help_with(k) {
  wanted = entry[2 * JOURNAL(start) + k];
  seen[0] = value[k];
  seen_tag[0] = tag[k];
#ifndef HELPER_DOES_NOT_LOOK_AGAIN
  atomic { if :: commit != start -> goto begin :: else fi };
#endif
  d_step {
    replace(k, seen[0], seen_tag[0], wanted, NUMBER(start));
    wanted = 0; seen[0] = 0; seen_tag[0] = 0
  }
}

inline load(k) {
  seen[k] = value[k];
  seen_tag[k] = tag[k];
  atomic {
    if
    :: NUMBER(commit) != NUMBER(start) && seen_tag[k] > NUMBER(start) -> goto begin
    :: else -> assert(seen[k] == expected)
    fi
  }
}

proctype transaction(byte me) {
  byte start, expected, wanted, journal;
  byte seen[2], seen_tag[2];
  {
    skip;
begin: skip;
    d_step {
      start = commit;
      expected = (IS_OPEN(start) -> 0 : latest);
      wanted = 0; journal = 0; seen[0] = 0; seen[1] = 0; seen_tag[0] = 0; seen_tag[1] = 0
    };
    if
    :: IS_OPEN(start) ->
       help_with(0);
       help_with(1);
       atomic { close(start); goto begin }
    :: else
    fi;
    load(0);
    load(1);

    /* It waits only while every journal has a living owner. */
    atomic {
      if
      :: owner[0] == NOBODY || owner[0] == dead -> journal = 0
      :: owner[0] != NOBODY && (owner[1] == NOBODY || owner[1] == dead) -> journal = 1
      fi;
      owner[journal] = me
    };
#ifndef JOURNAL_IS_REUSED_WHILE_OPEN
    atomic { if :: commit != start -> goto lost :: else fi };
#endif
    entry[2 * journal] = me + 1;
    entry[2 * journal + 1] = me + 1;
    atomic {
      if
      :: commit == start -> commit = WORD(NUMBER(start) + 1, journal); latest = me + 1
      :: else -> goto lost
      fi
    };
    d_step { replace(0, seen[0], seen_tag[0], me + 1, NUMBER(start) + 1) };
    d_step { replace(1, seen[1], seen_tag[1], me + 1, NUMBER(start) + 1) };
    d_step { close(WORD(NUMBER(start) + 1, journal)) };
    atomic { owner[journal] = NOBODY; goto done };
lost: skip;
    atomic { owner[journal] = NOBODY; goto begin };
done:
    skip
  } unless { dead == me };
  atomic {
    start = 0; expected = 0; wanted = 0; journal = 0;
    seen[0] = 0; seen[1] = 0; seen_tag[0] = 0; seen_tag[1] = 0;
    ended++
  }
}

init {
  atomic { run transaction(0); run transaction(1); run transaction(2) };
  /* The processes are alike, so it is no matter which one dies. */
  perhaps_kill_one_of(1);
  ended == PROCESSES;
  assert(NUMBER(commit) == PROCESSES || (dead != NOBODY && NUMBER(commit) == PROCESSES - 1));
  assert((IS_OPEN(commit) -> dead != NOBODY : value[0] == latest && value[1] == latest))
}
