/* Every order of steps, crashes and accidents, for as long as no log has more than LENGTH entries.
 *
 * With HOSTILE there is one store, which an enemy writes anew for each step. Its log is any beginning
 * of the witness's, followed by up to FORGERIES other entries, and each cell that the step reads
 * has any value. With RESTORES the witness may be restored. With RACES, one append may be held back while
 * others go on, and with OLD_READS a command may act on an earlier reading of the witness. With IMPORTS the range
 * has yet to come into the stores, and with RETIREMENT it may be retired. With SHARED, two steps of signers may
 * share one commit. */
#ifdef HOSTILE
#define COPIES 1
#else
#define COPIES 2
#endif

#include "rules.pml"

#ifdef OLD_READS
Witness earlier; /* What a slow command has read. */
#endif
#ifdef RACES
Witness held;    /* The log and bounds that a slow command has committed, and will append. */
byte held_by, held_index, held_digest;
bool broke;      /* Races multiply the states, so a history has at most one break. */
#endif

#ifdef SHARED
byte first_entry, first_index, first_digest; /* Of the step that waits for the shared commit. */
bool will_crash;
#endif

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
    for (k : 0 .. LENGTH - 1) { seen.log.entry[k] = 0 }
    seen.log.length = 0; seen.next = 0; seen.end = 0; seen.displaced = false;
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

#ifdef RACES
/* The command that has just committed a reservation or a binding, and not crashed but slowed down. */
inline hold_append() {
  copy_log(held.log, row.log);
  held.next = row.next; held.end = row.end;
  held_by = c; held_index = i; held_digest = digest_of(i)
}

inline finish_held_append() {
  tell_witness(held_by, held.log, held.next, held.end, false);
  i = held_index;
  may_bind[i] = may_bind[i] || witnessed && held_digest == 0;
  may_sign[i] = may_sign[i] | (witnessed -> held_digest : 0);
  check_single_use();
  for (k : 0 .. LENGTH - 1) { held.log.entry[k] = 0 }
  held.log.length = 0; held.next = 0; held.end = 0; held_by = 0; held_index = 0; held_digest = 0
}
#endif

#define LAST_KIND KIND(row.log.entry[row.log.length - 1])

inline step_of_signer() {
  if
  :: row.next < row.end -> choose_request(row.next); d_step { reserve(choice) }
  :: go_on_with_reservation()
  fi
}

#ifdef SHARED
/* The first step leaves the witness alone, as in a crash. The second is judged by the same reading of the
 * witness, and its append answers both. */
inline shared_commit() {
  will_crash = crash;
  crash = true;
  first_entry = row.log.length;
  step_of_signer();
  if
  :: first_entry < row.log.length && row.log.length < LENGTH ->
     first_index = i;
     first_digest = (row.request[i] == 0 -> NOWHERE : digest_of(i));
     crash = will_crash;
     step_of_signer();
     d_step {
       i = first_index;
#ifdef EARLY_ANSWER
       witnessed = true;
#endif
       may_bind[i] = may_bind[i] || witnessed && first_digest == 0;
       may_sign[i] = may_sign[i] | (witnessed && first_digest != NOWHERE -> first_digest : 0);
       check_single_use()
     }
  :: else
  fi;
  will_crash = false; first_entry = 0; first_index = 0; first_digest = 0
}
#endif

inline step_of_healthy_store() {
  if
  :: step_of_signer()
#ifdef SHARED
  :: shared_commit()
#endif
  :: row.next < row.end -> choose_a_or_b(row.end - 1); d_step { split(choice) }
  :: go_on_with_split()
#ifdef RETIREMENT
  :: d_step { retire() }
#endif
  fi;
#ifdef RACES
  if
  :: d_step {
       crash && held.log.length == 0 && row.log.length > 0 && (LAST_KIND == RESERVE || LAST_KIND == BIND) &&
       i < INDICES && i == INDEX(row.log.entry[row.log.length - 1]) && row.request[i] != 0 -> hold_append()
     }
  :: skip
  fi
#else
  skip
#endif
}

inline recover_store() {
  d_step { is_in_use(witness.log) }
  if
  :: !agrees || retired && witness.displaced
  :: agrees && !(retired && witness.displaced) && verdict == stale && witness.log.length < LENGTH ->
     d_step { take_log(); recover() }
#ifdef RACES
  :: agrees && !(retired && witness.displaced) && verdict != healthy && broke
  :: agrees && !(retired && witness.displaced) && (verdict == healthy || !broke) ->
     d_step { broke = broke || verdict != healthy; recover() }
#else
  :: agrees && !(retired && witness.displaced) -> d_step { recover() }
#endif
  fi
}

inline command(is_slow) {
  lie(row.end, 0, INDICES);
  lie(row.next, 0, row.end);
  lie(choice, false, true);
  compare(choice || is_slow);
  choose(crash, false, true);
  d_step { is_in_use(row.log) }
  if
#ifdef IMPORTS
  :: row.log.length == 0 -> if :: verdict == healthy -> d_step { import() } :: else fi
#define HAS_KEY row.log.length > 0
#else
#define HAS_KEY true
#endif
  :: HAS_KEY && agrees && verdict == healthy -> step_of_healthy_store()
  :: HAS_KEY && agrees && !is_slow -> recover_store()
#ifdef UNHEARD_RETIREMENT
  :: HAS_KEY && verdict != healthy -> retired = true
#endif
  :: skip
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
  od;
  skip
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
       d_step { copy_witness(seen, witness) }
       if
       :: row.log.length < LENGTH -> command(false)
#ifdef OLD_READS
       :: d_step { copy_witness(earlier, witness) }
       :: d_step { row.log.length < LENGTH -> begins_with(witness.log, earlier.log); copy_witness(seen, earlier) }
          if :: agrees -> command(true) :: else fi
#endif
#ifdef RACES
       :: d_step { held.log.length > 0 -> finish_held_append() }
#endif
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
