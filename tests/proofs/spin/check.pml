/* Every order of steps, crashes and accidents, for as long as no log has more than LENGTH entries.
 *
 * With HOSTILE there is one store, which an enemy writes anew for each step. Its log is any beginning
 * of the witness's, followed by up to FORGERIES other entries, and each cell that the step reads
 * has any value. With RESTORES the witness may be restored. */
#ifdef HOSTILE
#define COPIES 1
#else
#define COPIES 2
#endif

#include "rules.pml"

byte choice;
bool named[INDICES];

inline choose(variable, least, most) {
  variable = least;
  do
  :: variable < most -> variable++
  :: break
  od;
  skip
}

/* A and B are alike, so the first that is chosen for an index may as well be A. */
inline choose_a_or_b(index) {
  if
  :: choice = A; named[index] = true
  :: named[index] -> choice = B
  fi;
  skip
}

inline choose_request(index) {
  if
  :: choose_a_or_b(index)
  :: choice = TUNED
  fi;
  skip
}

inline lie(cell, least, most) {
#ifdef HOSTILE
  choose(cell, least, most)
#else
  skip
#endif
}

/* So that states which differ in nothing that lasts are one state. */
inline forget() {
  d_step {
#ifdef HOSTILE
    for (k : 0 .. INDICES - 1) { row.request[k] = 0; row.bound[k] = 0; row.unwritten[k] = 0 }
    for (k : 0 .. LENGTH - 1) { row.log.entry[k] = 0 }
    row.log.length = 0; row.next = 0; row.end = 0; row.anchor = 0; latest[0] = false;
#endif
    verdict = 0; anchored = false; agrees = false; crash = false; witnessed = false;
    c = 0; i = 0; k = 0; next = 0; end = 0; e = 0; choice = 0
  }
}

inline go_on_with_reservation() {
  choose(i, 0, INDICES - 1);
  lie(row.request[i], A, TUNED);
  if
  :: row.request[i] == TUNED -> lie(row.bound[i], 0, B)
  :: else
  fi;
  d_step { check_reservation(); agrees = agrees && row.request[i] != 0 }
  if
  :: d_step { agrees -> retry() }
  :: agrees && may_bind[i] && digest_of(i) == 0 -> choose_a_or_b(i); d_step { bind(choice) }
  :: d_step { agrees && (may_sign[i] & digest_of(i)) -> record() }
  :: else
  fi
}

inline go_on_with_split() {
  choose(i, 0, INDICES - 1);
  lie(row.unwritten[i], A, B);
  d_step {
    check_split();
    if
    :: agrees -> resume_split()
    :: else
    fi
  }
}

inline command() {
  lie(row.end, 0, INDICES);
  lie(row.next, 0, row.end);
  lie(choice, false, true);
  compare(choice);
  choose(crash, false, true);
  if
  :: verdict == healthy && row.next < row.end -> choose_request(row.next); d_step { reserve(choice) }
  :: verdict == healthy && row.next < row.end -> choose_a_or_b(row.end - 1); d_step { split(choice) }
  :: verdict == healthy -> go_on_with_reservation()
  :: verdict == healthy -> go_on_with_split()
  :: d_step { recover() }
  fi
}

#ifdef HOSTILE
inline forge_log() {
  choose(end, 0, witness.log.length);
  d_step {
    for (k : 0 .. end - 1) { row.log.entry[k] = witness.log.entry[k] }
    row.log.length = end
  }
  do
  :: row.log.length < end + FORGERIES && row.log.length + 1 < LENGTH ->
     choose(i, 0, INDICES - 1);
     if
     :: choose_request(i); append(RESERVE, i, choice)
     :: choose_a_or_b(i); append(BIND, i, choice)
     :: choose_a_or_b(i); append(SPLIT, i, choice)
     :: append(RECOVER, i, 0)
     fi
  :: break
  od
}
#endif

active proctype world() {
  atomic {
    for (k : 0 .. COPIES - 1) { latest[k] = true }
    skip;
    forget()
  }
  do
  :: atomic {
       choose(c, 0, COPIES - 1);
#ifdef HOSTILE
       forge_log();
#endif
       if
       :: row.log.length < LENGTH -> command()
       :: compare(false)
#ifndef HOSTILE
       :: d_step { copy_over(1 - c) }
#endif
#ifdef RESTORES
       :: d_step { restore_witness(); skip }
#endif
       fi;
       forget()
     }
  od
}
