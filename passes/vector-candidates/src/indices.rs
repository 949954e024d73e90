//! Makes indices such as an unsigned `offset + i` affine, by finding when none of them wraps.

use passel_sdk::analysis::{Affine, Dominators, Induction, Inductions, Loop, Loops, low_bits};
use passel_sdk::ir::{Builder, Copier, Flags, Function, Inst, IntCC, Opcode, Value};

/// With a count below 2 to the 32, no product here overflows.
const LONGEST_STEP: u64 = 1 << 16;

/// If `holds`, the counter does not wrap as a signed number, and each index follows it.
pub struct Indices {
    pub holds: Value,
    counter: Induction,
    /// Each extension of an index is the value here plus the counter times the number.
    extensions: Vec<(Inst, Value, i64)>,
}

impl Indices {
    /// Adds the code for its condition before the loop.
    pub fn of(
        func: &mut Function,
        dominators: &Dominators,
        loops: &Loops,
        this: Loop,
    ) -> Option<Indices> {
        let (inductions, wide) = (Inductions::of(func, loops, this)?, func.offset_type());
        let is_stepped_plainly = |variable: &&Induction| {
            let step =
                func.def_inst(variable.next).filter(|&step| func.opcode(step) == Opcode::ADD);
            variable.step.unsigned_abs() < LONGEST_STEP
                && step.is_some_and(|step| func.operands(step)[0] == variable.param)
        };
        let counter =
            *inductions.variables.iter().find(is_stepped_plainly).filter(|_| wide.bits() == 64)?;
        let may_wrap = |inst: Inst| {
            let is_extension = matches!(func.opcode(inst), Opcode::ZEXT | Opcode::SEXT);
            let result = func
                .results(inst)
                .next()
                .filter(|&result| is_extension && func.ty(result) == wide)?;
            let narrow = func.operands(inst)[0];
            let index = inductions.affine(func, narrow).filter(|index| index.step != 0)?;
            let follows =
                index.step % counter.step == 0 && index.step.unsigned_abs() < LONGEST_STEP;
            (follows && func.ty(narrow).bits() == 32 && inductions.affine(func, result).is_none())
                .then_some((inst, index))
        };
        let insts = loops.blocks(this).iter().flat_map(|&block| func.body(block));
        let found: Vec<(Inst, Affine)> = insts.filter_map(may_wrap).collect();
        let counted = |exit| {
            Some((
                func.source(exit),
                inductions.exit_count(func, dominators, exit).filter(|count| count.is_exact)?,
            ))
        };
        let (test, count) =
            loops.exits(func, this).into_iter().filter(|_| !found.is_empty()).find_map(counted)?;

        let mut b = func.at_end(func.source(inductions.entry));
        let count = count.emit(&mut b);
        let (count, start) = (b.resize(wide, count, false), b.resize(wide, counter.start, true));
        let mut holds = b.icmp_imm(IntCC::Ule, count, u32::MAX.into());
        let mut require_range =
            |b: &mut Builder, first, step: i64, count, bits: u32, is_signed: bool| {
                let moved = b.scale(count, step);
                let last = b.add(first, moved);
                let above_least =
                    b.binary_imm(Opcode::ADD, last, i64::from(is_signed) << (bits - 1));
                let fits = b.icmp_imm(IntCC::Ule, above_least, low_bits(bits) as i64);
                holds = b.and(holds, fits);
            };
        let bits = b.ty(counter.param).bits();
        if bits < wide.bits() {
            let next = b.binary_imm(Opcode::ADD, start, counter.step);
            require_range(&mut b, next, counter.step, count, bits, true);
        }
        let mut extensions = Vec::new();
        for (inst, index) in found {
            let (ty, is_signed) = (b.ty(b.operands(inst)[0]), b.opcode(inst) == Opcode::SEXT);
            let (first, factor) = (index.start.emit(&mut b, ty), index.step / counter.step);
            let (first, taken) = (b.resize(wide, first, is_signed), b.scale(start, factor));
            // The last iteration ends at the test.
            let is_later = b.block_of(inst) != test && dominators.dominates(test, b.block_of(inst));
            let last = b.binary_imm(Opcode::ADD, count, -i64::from(is_later));
            require_range(&mut b, first, index.step, last, ty.bits(), is_signed);
            extensions.push((inst, b.sub(first, taken), factor));
        }
        Some(Indices { holds, counter, extensions })
    }

    /// Rewrites a copy of the loop, which runs only if the condition holds.
    pub fn apply(&self, func: &mut Function, copier: &Copier) {
        let (wide, counter) = (func.offset_type(), copier.value(self.counter.param));
        let step = func.def_inst(copier.value(self.counter.next)).expect("an addition steps it");
        func.set_flags(step, func.flags(step) | Flags::NSW.when(func.ty(counter) != wide));
        for &(original, base, factor) in &self.extensions {
            let inst = func.def_inst(copier.value(func.result(original))).expect("it was copied");
            let mut b = func.before(inst);
            let counter = b.resize(wide, counter, true);
            let moved = b.scale(counter, factor);
            let index = b.add(base, moved);
            func.replace_inst(inst, index);
        }
    }
}
