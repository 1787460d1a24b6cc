/* The rules of docs/stores.md, for one range of INDICES indices, its witness and COPIES of its store.
 *
 * Hashes do not collide, so a log stands for its own head. A change is judged against what was read of
 * the witness, which may be out of date. It commits the store, and its append comes later or never.
 *
 * Each of these takes a rule away, and must then make a check fail:
 *   RELEASED_ANCHOR_RULE  a store is healthy if its anchor is the witness's head, whatever else it says
 *   NO_WITNESS_WRITE      the witness is never written
 *   NO_CONDITION          an append succeeds whoever has appended since the witness was read
 *   UNHEARD_RETIREMENT    a store that disagrees with its witness says that it has retired the key
 *   NO_AHEAD_RULE         only a store that equals its witness is healthy
 *   NO_LOG_CHECK          a reservation's row is believed
 *   NO_BREAK              a split from before a recovery is written again
 *   EARLY_ANSWER          a step that shares a commit is answered whether or not the witness has it
 *   NO_PIN                a restored witness looks like any other */

/* A request is for the digest A or B, or is TUNED, and then a search finds either. A bundle is for
 * the store A or B. */
#define A 1
#define B 2
#define TUNED 3
#define BUNDLE_FOR(store) (3 + (store))

/* Log entries. RECOVER and BREAK skip to their index; BREAK is a recovery without the witness's log. */
#define RESERVE 1
#define BIND 2
#define SIGN 3
#define SPLIT 4
#define RECOVER 5
#define BREAK 6
#define RESYNC 7
#define IMPORT 8
#define RETIRE 9

#define ENTRY(kind, index, value) ((kind) | (index) << 4 | (value) << 8 | now << 10)
#define KIND(entry) ((entry) & 15)
#define INDEX(entry) ((entry) >> 4 & 15)
#define VALUE(entry) ((entry) >> 8 & 3)
#define TIME(entry) ((entry) >> 10)

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define NOWHERE 255

typedef Log {
  byte length;
  short entry[LENGTH]
}

typedef Store {
  Log log;
  byte next;
  byte end = INDICES;
  byte anchor;            /* How much of this log the witness had at the last commit. */
  byte request[INDICES];  /* Reservations that are neither signed nor void. */
  byte bound[INDICES];
  byte unwritten[INDICES] /* Splits whose bundle is still to be written. */
}

typedef Witness {
  Log log;
  byte next;
  byte end = INDICES;
  bool displaced
}

Store store[COPIES];
Witness witness;
Witness seen; /* What the running command has read of it. */

/* The time in an entry. If it stays 0, entries that say the same are the same, which only lets more
 * stores pass for healthy. */
byte now;

/* What running signers hold. They may be any number, and wait for any time. */
bool may_bind[INDICES];
byte may_sign[INDICES]; /* A | B */

/* What the properties speak of. */
byte released[INDICES]; /* The digest that an index signed, or the bundle that it went into. */
bool latest[COPIES];    /* No other copy has changed the witness since this one, or its source, did. */
bool used_twice;
bool frozen_needlessly;
bool retired;           /* A command has said so. */
bool used_after_retirement;

/* The command that is running. */
mtype = { healthy, stale, unvouched };
mtype verdict;
bool anchored, agrees, crash, witnessed;
byte c, i, k, next, end;
short e;

#define row store[c]
#define digest_of(index) (row.request[index] == TUNED -> row.bound[index] : row.request[index])

inline copy_log(to, from) {
  to.length = from.length;
  for (k : 0 .. LENGTH - 1) { to.entry[k] = from.entry[k] }
}

inline copy_witness(to, from) {
  copy_log(to.log, from.log);
  to.next = from.next;
  to.end = from.end;
  to.displaced = from.displaced
}

/* Sets `agrees` if the log `whole` begins with `start`. */
inline begins_with(whole, start) {
  agrees = whole.length >= start.length;
  for (k : 0 .. LENGTH - 1) { agrees = agrees && (k >= start.length || whole.entry[k] == start.entry[k]) }
}

/* Sets `agrees` unless the log has a retirement. */
inline is_in_use(log_) {
  agrees = true;
  for (k : 0 .. LENGTH - 1) { agrees = agrees && KIND(log_.entry[k]) != RETIRE }
}

inline append(kind, index, value) {
  printf("store %d logs kind %d, index %d, value %d\n", c, kind, index, value);
  row.log.entry[row.log.length] = ENTRY(kind, index, value);
  row.log.length++
}

/* The first property is stronger than its name: no signer may even be told to sign a second digest. */
inline check_single_use() {
  used_twice = may_sign[i] == (A | B) ||
               may_sign[i] != 0 && released[i] != 0 && released[i] != may_sign[i];
  assert(!used_twice)
}

inline release(what) {
  used_twice = released[i] != 0 && released[i] != what;
  assert(!used_twice);
  released[i] = what;
  check_single_use()
}

/* Sets `agrees` if the entries that the witness lacks lead from its range to the row's. */
inline replay() {
  next = seen.next;
  end = seen.end;
  for (k : seen.log.length .. row.log.length - 1) {
    e = row.log.entry[k];
    if
    :: KIND(e) == RESERVE -> agrees = agrees && INDEX(e) == next && next < end; next++
    :: KIND(e) == SPLIT -> agrees = agrees && INDEX(e) + 1 == end && next < end; end = INDEX(e)
    :: KIND(e) == RECOVER || KIND(e) == BREAK ->
       agrees = agrees && next <= INDEX(e) && INDEX(e) <= end; next = INDEX(e)
    :: else
    fi
  }
  agrees = agrees && next == row.next && end == row.end
}

/* Sets `verdict`. `anchor_lies` is a row whose anchor says, truly or not, that the witness lacks nothing. */
inline compare(anchor_lies) {
  d_step {
    begins_with(row.log, seen.log);
    anchored = anchor_lies || agrees && row.anchor <= seen.log.length;
    verdict = (agrees -> unvouched : stale);
    replay();
#if defined(RELEASED_ANCHOR_RULE)
    agrees = anchored || agrees && row.log.length == seen.log.length;
#elif defined(NO_AHEAD_RULE)
    agrees = agrees && row.log.length == seen.log.length;
#else
    agrees = agrees && (anchored || row.log.length == seen.log.length);
#endif
    verdict = (seen.displaced -> unvouched : (agrees -> healthy : verdict));
    frozen_needlessly = latest[c] && verdict != healthy;
    /* A command that read the witness before a break, and the store after it, is rightly refused. */
    for (k : seen.log.length .. witness.log.length - 1) {
      frozen_needlessly = frozen_needlessly && KIND(witness.log.entry[k]) != BREAK
    }
#ifndef NO_CONDITION /* That freezes healthy keys too, but the check is to find the reuse. */
    assert(!frozen_needlessly)
#else
    skip
#endif
  }
}

/* Appends the log `ours`, which store `by` committed on the word of `read`, and sets `witnessed`. If
 * others have appended since, that is enough where they took all of it along with no break; if they took a
 * part, the rest goes after that. A log that starts over needs the witness to be just as it was read. */
inline tell_witness(by, ours, its_next, its_end, starts_over) {
  begins_with(witness.log, ours);
  witnessed = agrees && !witness.displaced && !(starts_over);
  for (k : ours.length .. witness.log.length - 1) { witnessed = witnessed && KIND(witness.log.entry[k]) != BREAK }
  begins_with(ours, witness.log);
  agrees = agrees && witness.next <= its_next && its_end <= witness.end; /* The replay's bounds. */
#ifdef NO_CONDITION
  agrees = true;
#endif
  agrees = !witnessed && (starts_over || agrees && !witness.displaced);
#ifdef NO_WITNESS_WRITE
  witnessed = true
#else
  if
  :: agrees ->
     copy_log(witness.log, ours);
     witness.next = its_next;
     witness.end = its_end;
     witness.displaced = false;
     witnessed = true;
     /* The latest stores are now those that have this log, and no other has a claim. */
     for (e : 0 .. COPIES - 1) {
       begins_with(store[e].log, witness.log);
       latest[e] = agrees && (e == by || latest[e] && !(starts_over))
     }
  :: else
  fi
#endif
}

/* Commits the store and, unless it is to `crash` or wait, tells the witness. */
inline commit() {
  row.anchor = (verdict == healthy -> MAX(row.anchor, seen.log.length) : 0);
  printf("store %d commits %d entries, range %d to %d, as %e; crash %d\n", c, row.log.length, row.next, row.end, verdict, crash);
  witnessed = false;
  if
  :: !crash -> tell_witness(c, row.log, row.next, row.end, verdict != healthy)
  :: else
  fi
}

/* A step that changes nothing still brings the witness up to date. */
inline catch_up() {
  if
  :: row.log.length != seen.log.length -> append(RESYNC, 0, 0)
  :: else
  fi;
  commit()
}

/* Sets `agrees` if the log, read back to the reservation of index i, says what its row says. */
inline check_reservation() {
  agrees = true;
#ifndef NO_LOG_CHECK
  next = row.bound[i];
  k = row.log.length;
  do
  :: k == 0 -> agrees = false; break
  :: else ->
     k--;
     e = row.log.entry[k];
     if
     :: KIND(e) == RECOVER || KIND(e) == BREAK || KIND(e) == RETIRE || KIND(e) == SIGN && INDEX(e) == i -> agrees = false
     :: KIND(e) == BIND && INDEX(e) == i -> agrees = agrees && VALUE(e) == next; next = 0
     :: KIND(e) == RESERVE && INDEX(e) == i ->
        agrees = agrees && VALUE(e) == row.request[i] && next == 0; break
     :: else
     fi
  od;
#endif
  skip
}

/* Sets `agrees` if the log has the split of index i, with no break after it. */
inline check_split() {
  agrees = false;
  for (k : 0 .. row.log.length - 1) {
    e = row.log.entry[k];
    agrees = agrees || KIND(e) == SPLIT && INDEX(e) == i && VALUE(e) == row.unwritten[i];
#ifndef NO_BREAK
    agrees = agrees && KIND(e) != BREAK
#endif
  }
}

inline hand_to_signer() {
  may_bind[i] = may_bind[i] || witnessed && digest_of(i) == 0;
  may_sign[i] = may_sign[i] | (witnessed -> digest_of(i) : 0);
  check_single_use()
}

inline write_bundle() {
  if
  :: witnessed -> e = BUNDLE_FOR(row.unwritten[i]); release(e); row.unwritten[i] = 0
  :: else
  fi
}

inline check_not_retired() {
  used_after_retirement = witnessed && retired;
  assert(!used_after_retirement)
}

/* The steps. All but recover() need a healthy store. */

inline import() { /* If neither the store nor what was read of the witness has an entry. */
  append(IMPORT, 0, c + 1);
  commit()
}

inline retire() {
  append(RETIRE, 0, 0);
  commit();
  retired = retired || witnessed
}

inline reserve(what) { /* If row.next < row.end. */
  i = row.next;
  row.next++;
  row.request[i] = what;
  row.bound[i] = 0;
  append(RESERVE, i, what);
  commit();
  check_not_retired();
  hand_to_signer()
}

inline retry() { /* After check_reservation(). */
  catch_up();
  hand_to_signer()
}

inline bind(digest) { /* After check_reservation(), if may_bind[i] and the row is not bound. */
  row.bound[i] = digest;
  append(BIND, i, digest);
  commit();
  hand_to_signer()
}

/* The signature counts as released once it is in the store, where a hostile writer can read it. */
inline record() { /* After check_reservation(), if may_sign[i] has the row's digest. */
  e = digest_of(i);
  release(e);
  row.request[i] = 0;
  row.bound[i] = 0;
  append(SIGN, i, 0);
  commit();
  check_not_retired()
}

inline split(destination) { /* If row.next < row.end. */
  row.end--;
  i = row.end;
  row.unwritten[i] = destination;
  append(SPLIT, i, destination);
  commit();
  check_not_retired();
  write_bundle()
}

inline resume_split() { /* After check_split(). */
  catch_up();
  write_bundle()
}

/* A store that is out of date takes the witness's log, and keeps only the splits that are in it. */
inline take_log() {
  copy_log(row.log, witness.log);
  for (i : 0 .. INDICES - 1) {
    check_split();
    row.unwritten[i] = (agrees -> row.unwritten[i] : 0)
  }
  row.anchor = witness.log.length;
  row.next = MIN(MAX(row.next, witness.next), witness.end);
  row.end = witness.end;
  verdict = healthy
}

/* Goes as little forward as it may. If the witness was restored, the operator stops all signers, and
 * knows which signatures and bundles were released. Otherwise the operator need know nothing. */
inline recover() { /* If `seen` is the witness as it is. */
  next = MAX(row.next, witness.next);
  end = MIN(row.end, witness.end);
  for (k : 0 .. INDICES - 1) {
    if
    :: witness.displaced && released[k] > TUNED -> end = MIN(end, k)
    :: witness.displaced && (released[k] == A || released[k] == B) -> next = MAX(next, k + 1)
    :: else
    fi;
    may_bind[k] = may_bind[k] && !witness.displaced;
    may_sign[k] = (witness.displaced -> 0 : may_sign[k]);
    row.request[k] = 0;
    row.bound[k] = 0;
    row.unwritten[k] = (verdict == healthy -> row.unwritten[k] : 0)
  }
  row.end = MAX(end, row.next);
  row.next = MIN(next, row.end);
  e = (verdict == healthy -> RECOVER : BREAK);
  end = MIN(row.end - row.next, 3); /* The entry says how many indices are left. */
  append(e, row.next, end);
  commit()
}

/* The accidents. */

inline copy_over(target) { /* A copy or a restore of store c. */
  printf("store %d is copied\n", c);
  copy_log(store[target].log, row.log);
  store[target].next = row.next;
  store[target].end = row.end;
  store[target].anchor = row.anchor;
  for (k : 0 .. INDICES - 1) {
    store[target].request[k] = row.request[k];
    store[target].bound[k] = row.bound[k];
    store[target].unwritten[k] = row.unwritten[k]
  }
  latest[target] = latest[c]
}

inline restore_witness() { /* From a backup of the new key. */
  printf("the witness is restored\n");
  for (k : 0 .. LENGTH - 1) { witness.log.entry[k] = 0 }
  for (k : 0 .. COPIES - 1) { latest[k] = false }
  witness.log.length = 0;
  witness.next = 0;
  witness.end = INDICES;
#ifndef NO_PIN
  witness.displaced = true
#endif
}
