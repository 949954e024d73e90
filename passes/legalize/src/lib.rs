//! Rewrites a function into the types and operations that the target can select.
//!
//! ```text
//! before                           after
//! s: i128 = add a, b               lo, carry = uadd_overflow a.lo, b.lo
//!                                  hi = add (add a.hi, b.hi), zext carry
//! m: i32 = smin x, y               m = select (icmp.slt x, y), x, y
//! ```
//!
//! Each instruction is either one that the target selects, or is replaced by simpler ones, which are
//! then looked at in the same way. Values too wide for a register are split in halves. The last
//! resorts are a loop over the lanes and a call to the runtime library, so all valid IR compiles.
//! Always legal: each replacement gives the same result wherever the original gives a defined one.

mod accesses;
mod bytes;
mod float;
mod identities;
mod integer;
mod lanes;
mod legalizer;
mod masks;
mod misaligned;
mod scalarize;
mod soft_float;
mod split;
mod switch;
mod vector;
mod wide;

use passel_sdk::plugin::{Pass, Property};

passel_sdk::export_plugin! {
    passes: [Pass::try_function("legalize", "Expand what the target cannot select", legalizer::run)
        .requires(&[Property::ABI_LOWERED])
        .provides(&[Property::LEGAL])],
}
