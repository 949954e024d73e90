//! Picks the counted exit that a vector loop will run to, and notes it on the loop.
//!
//!     before                               after
//!     loop: branch i >= n, none, test      loop: note "vector.exit" "0"
//!     test: branch a[i] == k, found, loop        ...
//!
//! The main exit need not be at the latch. It changes no code, so it is always legal. A loop whose
//! exits all depend on data is noted as uncounted.

use passel_sdk::ir::Function;
use passel_sdk::plugin::{Context, Pass};
use passel_sdk_vector::{Body, Rejection, for_each_candidate};

const PASS: Pass = Pass::function("exit-select", "Picks each candidate loop's main exit", run);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        let body = Body::of(func, candidate)?;
        if body.exits.is_empty() {
            return Err(Rejection::Endless);
        }
        // An exact count spares a scalar loop, and a later exit leaves less of an iteration over.
        let counted = body
            .exits
            .iter()
            .enumerate()
            .filter_map(|(index, exit)| Some((exit.count.as_ref()?.is_exact, index)));
        candidate.set_main_exit(func, counted.max().map(|(_, index)| index));
        Ok(())
    });
}
