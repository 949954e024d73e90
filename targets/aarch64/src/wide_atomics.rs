//! Atomic operations on 16 bytes with LSE128, as inline assembly, which can ask for pairs of registers.
//!
//! All of them are inline, since an older libatomic takes a lock that these instructions would ignore.

use passel_sdk::codegen::arm::pair_arithmetic;
use passel_sdk::codegen::register_pairs::WideAtomic;
use passel_sdk::ir::{AtomicOp, Ordering};

/// Teaches the instructions to assemblers before binutils 2.42, such as Debian 12's.
pub const MACROS: &str = r"	.macro .Ldefine name,code
	.macro \name low,high,address
	.set .Laddress,31
	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	.ifc \low,x\n; .set .Llow,\n; .endif
	.ifc \high,x\n; .set .Lhigh,\n; .endif
	.ifc \address,[x\n]; .set .Laddress,\n; .endif
	.endr
	.inst \code | (.Lhigh << 16) | (.Laddress << 5) | .Llow
	.endm
	.endm
	.macro .Ldefine_orders name,code
	.Ldefine \name,\code
	.Ldefine \name\()l,\code|0x400000
	.Ldefine \name\()a,\code|0x800000
	.Ldefine \name\()al,\code|0xc00000
	.endm
	.Ldefine_orders swpp,0x19208000
	.Ldefine_orders ldsetp,0x19203000
	.Ldefine_orders ldclrp,0x19201000
";

pub fn code(operation: WideAtomic, ordering: Ordering) -> (&'static [&'static str], Vec<String>) {
    const IN_PLACE: &[&str] = &["=r", "r", "0"];
    let (constraints, lines): (&[&str], &[&str]) = match operation {
        // Every processor with LSE128 loads an aligned pair at once.
        WideAtomic::Load => (
            &["=r", "r"],
            match ordering {
                Ordering::Relaxed => &["ldp %0,%H0,[%1]"],
                _ => &["ldar xzr,[%1]", "ldp %0,%H0,[%1]", "dmb ishld"],
            },
        ),
        WideAtomic::CompareExchange => (&["=r", "r", "0", "r"], &["caspal %0,%H0,%3,%H3,[%1]"]),
        WideAtomic::Modify(AtomicOp::Exchange) => (IN_PLACE, &["swppal %0,%H0,[%1]"]),
        WideAtomic::Modify(AtomicOp::Or) => (IN_PLACE, &["ldsetpal %0,%H0,[%1]"]),
        WideAtomic::Modify(AtomicOp::And) => {
            (&["=&r", "r", "0"], &["mvn %0,%0", "mvn %H0,%H0", "ldclrpal %0,%H0,[%1]"])
        }
        WideAtomic::Modify(op) => (
            &["=&r", "=&r", "r", "r"],
            &["1: ldaxp %0,%H0,[%2]", pair_arithmetic(op), "stlxp w16,%1,%H1,[%2]", "cbnz w16,1b"],
        ),
    };
    (constraints, lines.iter().copied().map(String::from).collect())
}
