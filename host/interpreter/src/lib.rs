//! Runs two versions of a function on seeded inputs, and compares what they do.
//!
//! The old version runs first, in a world that invents memory as it is read. An input on which it
//! is undefined, or could go more than one way, is dropped. The new version then runs in the same
//! world, and must return the same values, make the same calls and volatile accesses, and leave
//! the same memory. It may read only where the old run proved an object to be, and write only the
//! bytes that the old run wrote.
//!
//! Every value has concrete bits, chosen at random where the IR leaves them open, and a mask of
//! the bits that could have been otherwise. The old version's certain bits are compared with the
//! new version's concrete ones, so a difference is always one that could really happen.

#![warn(missing_docs)]

mod access;
mod behaviour;
mod calls;
mod crosswise;
mod lanewise;
mod machine;
mod memory;
mod value;
mod world;

use passel_sdk::ir::{Declarations, Function, Symbol};
use rustc_hash::FxHashMap;

use self::machine::{Machine, Stop};
use self::world::World;

/// How many inputs a function should be compared on.
const INPUTS_WANTED: u32 = 24;
/// How many to try in search of those.
const INPUTS_TRIED: u64 = 96;
/// The most instructions that the old version may run on one input.
const FUEL: u64 = 20_000;
/// The same over all inputs.
const TOTAL_FUEL: u64 = 200_000;

/// One version of the code.
pub struct Program<'a> {
    declarations: &'a Declarations,
    /// The functions that a call enters. Any other call is an event, with a seeded result.
    bodies: FxHashMap<Symbol, &'a Function>,
    /// Whether `bodies` is all of a module, so that nothing else can touch its internal data.
    whole: bool,
}

impl<'a> Program<'a> {
    /// One function, which may be called in any state of its module.
    pub fn function(declarations: &'a Declarations, func: &'a Function) -> Self {
        Self { whole: false, ..Self::module(declarations, std::slice::from_ref(func)) }
    }

    /// A whole module, as it is when the program starts.
    pub fn module(declarations: &'a Declarations, functions: &'a [Function]) -> Self {
        let is_final = |func: &&Function| declarations[func.symbol].is_final();
        let bodies = functions.iter().filter(is_final).map(|func| (func.symbol, func)).collect();
        Self { declarations, bodies, whole: true }
    }
}

/// The outcome of a comparison.
pub enum Verdict {
    /// No input showed a difference, and at least one ran to the end in both versions.
    Same,
    /// No input could be run, for this reason.
    NotRun(String),
    /// The new version is wrong.
    Different {
        /// The arguments and memory that show it.
        input: String,
        /// What the two versions did.
        difference: String,
    },
}

/// Compares two versions of a function, each given with the program that it belongs to.
pub fn compare(old: (&Program, &Function), new: (&Program, &Function)) -> Verdict {
    if old.1.machine().is_some() || new.1.machine().is_some() {
        return Verdict::NotRun("machine IR".to_owned());
    }
    if old.1.signature != new.1.signature {
        return Verdict::NotRun("a changed signature".to_owned());
    }
    let (mut compared, mut spent) = (0, 0);
    let mut obstacle = None;
    for seed in 0..INPUTS_TRIED {
        let mut world = World::new(seed, old.1);
        let arguments = world.arguments(&old.1.signature);
        let (expected, steps) = Machine::run(old, &mut world, &arguments, FUEL);
        spent += steps;
        let actual = expected.map(|expected| {
            world.freeze();
            // A loop may have been unrolled, versioned or expanded, but not made endless.
            (expected, Machine::run(new, &mut world, &arguments, 100 * steps + FUEL).0)
        });
        let difference = match actual {
            Err(Stop::Unsupported(what)) | Ok((_, Err(Stop::Unsupported(what)))) => {
                obstacle = Some(what);
                None
            }
            Err(_) => None,
            Ok((_, Err(stop))) => Some(format!("it used to run to the end, and now {stop}")),
            Ok((expected, Ok(actual))) => {
                compared += 1;
                behaviour::difference(&expected, &actual, &world)
            }
        };
        if let Some(difference) = difference {
            return Verdict::Different {
                input: world.describe(&old.1.signature, &arguments),
                difference,
            };
        }
        if compared == INPUTS_WANTED || spent > TOTAL_FUEL {
            break;
        }
    }
    match compared {
        0 => Verdict::NotRun(
            obstacle.unwrap_or_else(|| "no input found on which it ends well".to_owned()),
        ),
        _ => Verdict::Same,
    }
}
