//! A seeded mutation fuzzer for the parsers that read outside input.
//!
//! By default each target tries the same few thousand inputs. `KUBEVITALS_FUZZ_SECONDS` makes it run that long from
//! a new seed, and `KUBEVITALS_FUZZ_SEED` repeats a run.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;

const QUICK_INPUTS: usize = 3000;
const MAX_INPUT_BYTES: usize = 4096;
const MAX_CORPUS: usize = 500;
/// An input takes about a millisecond, so this is a hang even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);

pub const JSON_TOKENS: &[&[u8]] = &[
    b"{",
    b"}",
    b"[",
    b"]",
    b"{}",
    b"[]",
    b",",
    b":",
    b"\"",
    b"\\",
    b"\\\"",
    b"\n",
    b" ",
    b"null",
    b"true",
    b"-0",
    b"1e999",
    b"0.5",
    b"18446744073709551616",
    b"\\u0065",
    b"\\ud800",
    b"\xC3\xA9",
    b"\xFF",
];

pub struct Target {
    pub name: &'static str,
    /// Valid inputs.
    pub seeds: Vec<Vec<u8>>,
    /// Pieces of the format that random bytes would rarely spell.
    pub tokens: Vec<&'static [u8]>,
    /// Panics if the parser is wrong, and says whether it accepted the input.
    pub check: fn(&[u8], &mut Rng) -> bool,
}

impl Target {
    pub fn run(self) {
        let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
        let time = setting("KUBEVITALS_FUZZ_SECONDS").map(Duration::from_secs);
        let seed = setting("KUBEVITALS_FUZZ_SEED").unwrap_or(if time.is_some() { fastrand::u64(..) } else { 1 });
        let (name, latest) = (self.name, Arc::new(Mutex::new((0, Vec::new()))));
        // The inputs are tried on another thread, so that this one can name the input that hangs.
        let (done, outcome) = mpsc::channel();
        let shared = latest.clone();
        std::thread::spawn(move || done.send(self.explore(Rng::with_seed(seed), time, &shared)));
        let mut tried_before = None;
        loop {
            let outcome = outcome.recv_timeout(PATIENCE);
            let (tried, input) = latest.lock().unwrap().clone();
            let failure = match outcome {
                Ok(accepted) => {
                    println!("{name}: {tried} inputs, {accepted} accepted, seed {seed}");
                    return assert!(0 < accepted && accepted < tried, "the mutations must reach both outcomes");
                }
                Err(RecvTimeoutError::Timeout) if tried_before.replace(tried) != Some(tried) => continue,
                Err(RecvTimeoutError::Timeout) => "hangs",
                Err(RecvTimeoutError::Disconnected) => "fails",
            };
            panic!("{name} {failure} on input {tried} of seed {seed}: b\"{}\"", input.escape_ascii());
        }
    }

    /// Gives the number of inputs that were accepted. `latest` has the number tried, and the last of them.
    fn explore(&self, mut random: Rng, time: Option<Duration>, latest: &Mutex<(usize, Vec<u8>)>) -> usize {
        let (started, mut corpus, mut accepted) = (Instant::now(), Vec::<Vec<u8>>::new(), 0);
        for tried in (0..).take_while(|tried| time.map_or(*tried < QUICK_INPUTS, |time| started.elapsed() < time)) {
            let seed = self.seeds.get(tried);
            let input = seed.cloned().unwrap_or_else(|| self.mutant(&corpus, &mut random));
            *latest.lock().unwrap() = (tried + 1, input.clone());
            let is_accepted = (self.check)(&input, &mut random);
            assert!(is_accepted || seed.is_none(), "a seed must be valid");
            // What is accepted gets mutated further, which leads far from the seeds and still into the parser's depths.
            if is_accepted {
                accepted += 1;
                if corpus.len() == MAX_CORPUS {
                    corpus.swap_remove(random.usize(..MAX_CORPUS));
                }
                corpus.push(input);
            }
        }
        accepted
    }

    fn mutant(&self, corpus: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
        let pick = |random: &mut Rng| {
            let pool = if random.bool() { corpus } else { &self.seeds };
            &pool[random.usize(..pool.len())]
        };
        let mut input = pick(random).clone();
        for _ in 0..[1, 1, 2, 4][random.usize(..4)] {
            let span = span_of(&input, random);
            let (point, token) = (span.start..span.start, self.tokens[random.usize(..self.tokens.len())]);
            let one_byte = span.start..input.len().min(span.start + 1);
            let (replaced, bytes) = match random.u8(..9) {
                0 => (one_byte, vec![random.u8(..)]),
                1 => (one_byte.clone(), input[one_byte].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect()),
                2 => (span, Vec::new()),
                3 => (span.start..input.len(), Vec::new()),
                4 => (point, input[span].repeat([1, 1, 3, 130][random.usize(..4)])),
                5 => (point, token.to_vec()),
                6 => (span, token.to_vec()),
                splice => {
                    let other = pick(random);
                    (if splice == 7 { span } else { point }, other[span_of(other, random)].to_vec())
                }
            };
            input.splice(replaced, bytes);
            input.truncate(MAX_INPUT_BYTES);
        }
        input
    }
}

/// Mostly a short one. Half of them run from one delimiter to another, so as to hold whole tokens.
fn span_of(input: &[u8], random: &mut Rng) -> std::ops::Range<usize> {
    let (start, longest) = (random.usize(..=input.len()), [2, 8, 64][random.usize(..3)]);
    let end = input.len().min(start + random.usize(..=longest));
    let aligned =
        |at: usize| input[at..].iter().position(|byte| b",:{[ \n".contains(byte)).map_or(input.len(), |n| at + n + 1);
    if random.bool() { aligned(start)..aligned(end) } else { start..end }
}

/// The input in pieces, as a network might deliver it. Some are empty.
pub fn chunks<'i>(mut input: &'i [u8], random: &mut Rng) -> Vec<&'i [u8]> {
    let (longest, mut chunks) = ([2, 9, 200][random.usize(..3)], Vec::new());
    while !input.is_empty() {
        chunks.extend(input.split_off(..random.usize(..=longest.min(input.len()))));
    }
    chunks
}

pub fn seeds(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}
