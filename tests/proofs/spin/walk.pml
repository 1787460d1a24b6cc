/* One random history of whole commands under the same rules, for test_spin.py to replay through hbsign.
 * The lines that matter start with "do", and the one after each with "then". */
#define COPIES 2
#define INDICES 14
#define LENGTH 100
#define COMMANDS 30

#include "rules.pml"

byte writes_left; /* The command is killed when it is about to write the witness once more. */
bool alive;

#define NEVER 9

inline step() {
  crash = writes_left == 0;
  alive = !crash;
  writes_left = writes_left - alive
}

/* A step that changes nothing writes the witness only if the store is ahead. */
inline step_if_ahead() {
  if
  :: row.log.length != witness.log.length -> step()
  :: else -> crash = false
  fi
}

inline look() {
  copy_witness(seen, witness);
  compare(false)
}

/* Each step of a command compares anew. */
inline finish_signing() {
  if
  :: alive && digest_of(i) == 0 -> look(); step(); bind(A)
  :: else
  fi;
  if
  :: alive -> look(); step(); record()
  :: else
  fi
}

inline sign(what) {
  printf("do sign %d %d %d %d\n", c, writes_left, now, what);
  if
  :: verdict == healthy -> step(); reserve(what); finish_signing()
  :: else
  fi
}

/* The request is named by the time of its reservation. */
inline sign_again() {
  check_reservation();
  printf("do retry %d %d %d\n", c, writes_left, TIME(row.log.entry[k]));
  step_if_ahead();
  retry();
  finish_signing()
}

inline split_one() {
  printf("do split %d %d\n", c, writes_left);
  i = row.end;
  if
  :: verdict == healthy && i < INDICES && row.unwritten[i] -> step_if_ahead(); resume_split()
  :: verdict == healthy && !(i < INDICES && row.unwritten[i]) -> step(); split(A)
  :: else
  fi
}

/* What broke the released rule: the next index goes back, under an anchor that is the witness's head. */
inline rewind() {
  row.next--;
  row.anchor = row.log.length;
  for (k : 0 .. INDICES - 1) { row.request[k] = 0; row.bound[k] = 0 }
  latest[c] = false;
  printf("do rewind %d %d %d\n", c, NEVER, row.next)
}

inline find_pending() {
  i = INDICES;
  for (k : 0 .. INDICES - 1) { i = (row.request[k] != 0 -> k : i) }
}

active proctype world() {
  latest[0] = true;
  latest[1] = true;
  for (now : 1 .. COMMANDS) {
    if
    :: c = 0
    :: c = 1
    :: c = latest[1]
    :: c = latest[1]
    fi;
    if
    :: writes_left = 0
    :: writes_left = 1
    :: writes_left = NEVER
    :: writes_left = NEVER
    fi;
    alive = true;
    look();
    find_pending();
    if
    :: row.next < row.end -> sign(A)
    :: row.next < row.end -> sign(TUNED)
    :: verdict == healthy && i < INDICES -> sign_again()
    :: verdict == healthy && i < INDICES -> sign_again()
    :: row.next < row.end -> split_one()
    :: verdict != unvouched && MAX(row.next, witness.next) < MIN(row.end, witness.end) ->
       printf("do recover %d %d %d\n", c, writes_left, MAX(row.next, witness.next));
       step();
       if
       :: verdict == stale -> take_log()
       :: else
       fi;
       recover()
    :: printf("do copy %d %d\n", c, NEVER); copy_over(1 - c); c = 1 - c
    :: latest[0] && latest[1] && row.next > 0 && row.log.length == witness.log.length -> rewind()
    fi;
    e = verdict;
    look();
    printf("then %d %d %d %d %d %d\n", e == healthy, alive, i, verdict == healthy, row.next, row.end)
  }
}
