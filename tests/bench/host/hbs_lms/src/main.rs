//! The hbs-lms crate as a contestant: keygen SET | verify SET FOLDER | search SET
//!
//! Prints processor seconds for one operation. SET is an LMS set of height 10.

use hbs_lms::{HashChain, HssParameter, LmotsAlgorithm, LmsAlgorithm, Seed};
use hbs_lms::{Sha256_192, Sha256_256, Shake256_192, Shake256_256};
use std::{env, fs, hint::black_box};

fn processor_seconds() -> f64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

/// Repeats `work`, which does that many operations, for at least a tenth of a second.
fn report(operations: usize, mut work: impl FnMut()) {
    let start = processor_seconds();
    let mut done = 0;
    while done == 0 || processor_seconds() - start < 0.1 {
        work();
        done += operations;
    }
    println!("{:e}", (processor_seconds() - start) / done as f64);
}

/// The crate uses the type codes of SHA-256 with n = 32 for every hash. No hash covers the codes
/// of a one-level key, so they can be rewritten in our keys and signatures.
fn verify<H: HashChain>(folder: &str, set: &[HssParameter<H>], ots_code: u8) {
    const H10: u8 = 6;
    let mut key = fs::read(format!("{folder}/key")).unwrap();
    (key[7], key[11]) = (H10, ots_code);
    let read = |i| {
        let message = fs::read(format!("{folder}/{i}")).ok()?;
        let mut signature = fs::read(format!("{folder}/{i}.sig")).unwrap();
        let path_start = signature.len() - 10 * usize::from(H::OUTPUT_SIZE);
        (signature[11], signature[path_start - 1]) = (ots_code, H10);
        Some((message, signature))
    };
    let mut cases: Vec<_> = (0..).map_while(read).collect();
    // At n = 24 and W1 its checksum is not RFC 9858's, so it gets signatures of its own.
    if (H::OUTPUT_SIZE, ots_code) == (24, 1) {
        let (private, public) = hbs_lms::keygen::<H>(set, &Seed::default(), None).unwrap();
        key = public.as_slice().to_vec();
        for (message, signature) in &mut cases {
            let own = hbs_lms::sign::<H>(message, private.as_slice(), &mut |_| Ok(()), None);
            *signature = own.unwrap().as_ref().to_vec();
        }
    }
    report(cases.len(), || {
        for (message, signature) in &cases {
            hbs_lms::verify::<H>(message, signature, &key).unwrap();
        }
    });
}

/// The signature that follows the search, on a tree of height 5, is under 1 % of the time.
fn search<H: HashChain>(ots: LmotsAlgorithm) {
    let set = [HssParameter::<H>::new(ots, LmsAlgorithm::LmsH5)];
    let (key, _) = hbs_lms::keygen::<H>(&set, &Seed::default(), None).unwrap();
    report(
        env!("HBS_LMS_MAX_HASH_OPTIMIZATIONS").parse().unwrap(),
        || {
            let mut message = [0; 33];
            hbs_lms::sign_mut::<H>(&mut message, key.as_slice(), &mut |_| Ok(()), None).unwrap();
        },
    );
}

fn run<H: HashChain>(arguments: &[String]) {
    let (ots, ots_code) = match arguments[2].chars().last() {
        Some('1') => (LmotsAlgorithm::LmotsW1, 1),
        Some('2') => (LmotsAlgorithm::LmotsW2, 2),
        Some('4') => (LmotsAlgorithm::LmotsW4, 3),
        _ => (LmotsAlgorithm::LmotsW8, 4),
    };
    let set = [HssParameter::<H>::new(ots, LmsAlgorithm::LmsH10)];
    match arguments[1].as_str() {
        "keygen" => report(1, || {
            black_box(hbs_lms::keygen::<H>(&set, &Seed::default(), None).unwrap());
        }),
        "search" => search::<H>(ots),
        _ => verify::<H>(&arguments[3], &set, ots_code),
    }
}

fn main() {
    let arguments: Vec<String> = env::args().collect();
    match (arguments[2].contains("SHAKE"), arguments[2].contains("N24")) {
        (false, false) => run::<Sha256_256>(&arguments),
        (false, true) => run::<Sha256_192>(&arguments),
        (true, false) => run::<Shake256_256>(&arguments),
        (true, true) => run::<Shake256_192>(&arguments),
    }
}
