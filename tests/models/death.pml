/* One process may be killed before any of its steps: each body is under `unless { dead == me }`.
   A stop needs no model. Spin tries every schedule, so each process is also paused at each step,
   for as long as the others can run. Memory is sequentially consistent here. */

#define NOBODY 255

byte dead = NOBODY;
/* Processes that have returned or died. */
byte ended;

inline perhaps_kill_one_of(count) {
  if
  :: dead = 0
  :: count > 1 -> dead = 1
  :: count > 2 -> dead = 2
  :: skip
  fi
}
