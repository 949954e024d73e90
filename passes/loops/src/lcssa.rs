//! Puts loops into canonical, loop-closed form.
//!
//!     before                           after
//!     loop(i):  j = add i, 1           loop(i):  j = add i, 1
//!               branch c, loop(j), out           branch c, loop(j), out(j)
//!     out:      return j               out(k):   return k
//!
//! Always legal. Each loop also gets a preheader and a single back edge.

use passel_sdk::ir::Function;
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::transform::close_loop;

pub const PASS: Pass =
    Pass::function("lcssa", "Makes values leave loops only through exit parameters", run)
        .provides(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    loops.inner_first().for_each(|this| close_loop(func, &dominators, &loops, this));
}
