//! Turns atomic operations on 8 bytes into inline assembly, which can ask for pairs of registers.
//! `legalize` would call libatomic for them.

use passel_sdk::ir::{
    AtomicOp, Builder, Effects, Function, InlineAsm, Inst, IntCC, Ordering, Type, Value, View,
};

pub fn expand(func: &mut Function) {
    let is_atomic = |&inst: &Inst| func.access(inst).ordering != Ordering::NotAtomic;
    for inst in func.all_insts().filter(is_atomic).collect::<Vec<_>>() {
        let Some(values) = replacement(&mut func.before(inst), inst) else { continue };
        func.results(inst).zip(values).for_each(|(old, new)| func.replace_uses(old, new));
        func.remove_inst(inst);
    }
}

fn replacement(b: &mut Builder, inst: Inst) -> Option<Vec<Value>> {
    let data = b.operands(inst).get(1).copied().or(b.results(inst).next())?;
    if b.ty(data) != Type::I64 {
        return None;
    }
    let barrier = if b.access(inst).ordering == Ordering::Relaxed { "" } else { "dmb ish" };
    let run = |b: &mut Builder, lines: &[&str], outputs: usize, inputs: &[Value]| {
        let constraints = [vec!["=&r".into(); outputs], vec!["r".into(); inputs.len()]].concat();
        let template = [&[barrier], lines, &[barrier]].concat().join("\n\t");
        let asm = InlineAsm {
            template: template.trim().into(),
            constraints: constraints.into(),
            effects: Effects::ANY,
            ..InlineAsm::default()
        };
        let asm = b.asm(asm, inputs, &vec![Type::I64; outputs]);
        b.result(asm)
    };
    let (op, address, value) = match b.view(inst) {
        View::Load(load) => return Some(vec![run(b, &["ldrexd %0,%H0,[%1]"], 1, &[load.address])]),
        View::Cmpxchg(exchange) => {
            let lines = [
                "1: ldrexd %0,%H0,[%1]",
                "cmp %0,%2",
                "cmpeq %H0,%H2",
                "bne 2f",
                "strexd ip,%3,%H3,[%1]",
                "cmp ip,#0",
                "bne 1b",
                "2:",
            ];
            let old =
                run(b, &lines, 1, &[exchange.address, exchange.expected, exchange.replacement]);
            return Some(vec![old, b.icmp(IntCC::Eq, old, exchange.expected)]);
        }
        View::Store(store) => (AtomicOp::Exchange, store.address, store.value),
        View::AtomicRmw(rmw) => (rmw.op, rmw.address, rmw.value),
        _ => return None,
    };
    let change = match op {
        AtomicOp::Exchange => "mov %1,%3\n\tmov %H1,%H3",
        AtomicOp::Add => "adds %1,%0,%3\n\tadc %H1,%H0,%H3",
        AtomicOp::Sub => "subs %1,%0,%3\n\tsbc %H1,%H0,%H3",
        AtomicOp::And => "and %1,%0,%3\n\tand %H1,%H0,%H3",
        AtomicOp::Or => "orr %1,%0,%3\n\torr %H1,%H0,%H3",
        AtomicOp::Xor => "eor %1,%0,%3\n\teor %H1,%H0,%H3",
        AtomicOp::Nand => "and %1,%0,%3\n\tand %H1,%H0,%H3\n\tmvn %1,%1\n\tmvn %H1,%H1",
    };
    let lines = ["1: ldrexd %0,%H0,[%2]", change, "strexd ip,%1,%H1,[%2]", "cmp ip,#0", "bne 1b"];
    Some(vec![run(b, &lines, 2, &[address, value])])
}
