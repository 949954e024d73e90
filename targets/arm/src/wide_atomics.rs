//! Atomic operations on 8 bytes, as inline assembly, which can ask for pairs of registers.

use passel_sdk::codegen::arm::pair_arithmetic;
use passel_sdk::codegen::register_pairs::WideAtomic;
use passel_sdk::ir::Ordering;

pub fn code(operation: WideAtomic, ordering: Ordering) -> (&'static [&'static str], Vec<String>) {
    let (constraints, lines): (&[&str], &[&str]) = match operation {
        WideAtomic::Load => (&["=&r", "r"], &["ldrexd %0,%H0,[%1]"]),
        WideAtomic::CompareExchange => (
            &["=&r", "r", "r", "r"],
            &[
                "1: ldrexd %0,%H0,[%1]",
                "cmp %0,%2",
                "cmpeq %H0,%H2",
                "bne 2f",
                "strexd ip,%3,%H3,[%1]",
                "cmp ip,#0",
                "bne 1b",
                "2:",
            ],
        ),
        WideAtomic::Modify(op) => (
            &["=&r", "=&r", "r", "r"],
            &[
                "1: ldrexd %0,%H0,[%2]",
                pair_arithmetic(op),
                "strexd ip,%1,%H1,[%2]",
                "cmp ip,#0",
                "bne 1b",
            ],
        ),
    };
    let barrier = if ordering == Ordering::Relaxed { "" } else { "dmb ish" };
    (constraints, [&[barrier], lines, &[barrier]].concat().into_iter().map(String::from).collect())
}
