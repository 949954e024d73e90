//! Replaces a loop that only fills memory, copies it, or counts bits by one operation.
//!
//!     before                                after
//!     loop(i): store a + i * 4, 0           memset a, 0, n * 4
//!              branch i + 1 < n, loop       (the empty loop is left for `indvars`)
//!
//! A store may be moved out when it runs in every iteration of an exactly counted loop, covers
//! consecutive bytes, and is the loop's only access but for the load that it copies. `x &= x - 1`
//! until zero runs once for each set bit, so that loop's count is a population count.

use passel_sdk::analysis::{
    Affine, Comparison, Dominators, Inductions, Loop, Loops, MemoryRef, decided_at,
};
use passel_sdk::ir::{
    Access, Attributes, Builder, Effects, Function, Inst, IntCC, Opcode, Value, View,
};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::transform::close_loop;

pub const PASS: Pass =
    Pass::function("loop-idioms", "Turns loops into memset, memcpy and popcount", run)
        .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    let data = &cx.declarations()[func.symbol];
    // The C library's own routines must not come to call themselves.
    let may_call = !data.has(Attributes::NO_BUILTIN)
        && !["memset", "memcpy", "memmove"].contains(&data.name.as_str());
    for this in loops.leaves().filter(|&this| loops.blocks(this).len() == 1) {
        let Some(inductions) = Inductions::of(func, &loops, this) else { continue };
        let idiom = Idiom { cx, dominators: &dominators, loops: &loops, this, inductions };
        if may_call && idiom.fill_or_copy(func).is_some() {
            cx.applied(loops.location(func, this), "replaced a loop by a block fill or copy");
        } else if idiom.count_bits(func).is_some() {
            cx.applied(loops.location(func, this), "replaced a loop by a population count");
        }
    }
}

struct Idiom<'a> {
    cx: &'a Context<'a>,
    dominators: &'a Dominators,
    loops: &'a Loops,
    this: Loop,
    inductions: Inductions<'a>,
}

impl Idiom<'_> {
    fn fill_or_copy(&self, func: &mut Function) -> Option<()> {
        let body = func.body(self.loops.header(self.this));
        let accesses: Vec<Inst> = body
            .filter(|&inst| func.effects(inst).without(Effects::TRAPS) != Effects::NONE)
            .collect();
        let (&write, reads) = accesses.split_last()?;
        let View::Store(store) = func.view(write) else { return None };
        let &[exit] = self.loops.exits(func, self.this).as_slice() else { return None };
        let count = self
            .inductions
            .exit_count(func, self.dominators, exit)
            .filter(|count| count.is_exact_unless_skipped())?;
        let size = i64::from(func.ty(store.value).bytes());
        let stream = |address| {
            self.inductions.affine(func, address).filter(|affine| affine.step.abs() == size)
        };
        let target = stream(store.address)
            .filter(|_| store.access.is_plain() && !func.ty(store.value).is_mask())?;
        let source = match *reads {
            [] => None,
            [read]
                if func.def_inst(store.value) == Some(read)
                    && func.use_count(store.value) == 1
                    && func.access(read).is_plain() =>
            {
                let (from, to) =
                    (MemoryRef::read_by(func, read)?, MemoryRef::written_by(func, write)?);
                let source = stream(from.address).filter(|source| {
                    source.step == target.step && func.opcode(read) == Opcode::LOAD
                })?;
                let aliasing = self.cx.analyses().aliasing(self.cx.declarations(), func);
                let reads_ahead = source
                    .start
                    .distance_from(&target.start)
                    .is_some_and(|bytes| bytes.signum() == target.step.signum());
                let overlaps = aliasing.may_overlap_in(func, self.loops, self.this, from, to);
                Some((
                    source,
                    if overlaps { reads_ahead.then_some(Opcode::MEMMOVE)? } else { Opcode::MEMCPY },
                ))
            }
            _ => return None,
        };
        let byte =
            if source.is_none() { Some(self.repeated_byte(func, store.value)?) } else { None };

        let mut b = func.at_end(func.source(self.inductions.entry));
        let (last, ty) = (count.emit(&mut b), b.offset_type());
        let last = b.resize(ty, last, false);
        let trips = b.binary_imm(Opcode::ADD, last, 1);
        let (bytes, to) = (b.scale(trips, size), lowest(&mut b, &target, last));
        match (source, byte) {
            (Some((source, opcode)), _) => {
                let from = lowest(&mut b, &source, last);
                b.inst(opcode.into(), &[to, from, bytes], &[]);
            }
            (None, byte) => _ = b.memset(to, byte?, bytes, Access::aligned(store.access.align())),
        }
        func.remove_inst(write);
        func.remove_if_dead(store.value);
        Some(())
    }

    fn repeated_byte(&self, func: &mut Function, value: Value) -> Option<Value> {
        let ty = func.ty(value);
        if ty == passel_sdk::ir::Type::I8 {
            return self.inductions.is_invariant(func, value).then_some(value);
        }
        let bytes = func.const_bits(value)?.to_le_bytes();
        bytes[..ty.lane().bytes() as usize]
            .iter()
            .all(|&byte| byte == bytes[0])
            .then(|| func.constant(passel_sdk::ir::Type::I8, bytes[0].into()))
    }

    /// Ends the loop by a counter, which `indvars` can then see through.
    fn count_bits(&self, func: &mut Function) -> Option<()> {
        let (header, entry, back) =
            (self.loops.header(self.this), self.inductions.entry, self.inductions.back);
        let View::Branch(branch) = func.view(func.terminator(header)) else { return None };
        let stays = Comparison::of(func, branch.condition, back == branch.if_true)
            .filter(|stays| stays.cc == IntCC::Ne && func.is_zero(stays.rhs))?;
        let View::And(and) = func.view_of(stays.lhs) else { return None };
        let less_one = |value, of| matches!(func.view_of(value), View::Add(add) if add.lhs == of && func.is_ones(add.rhs));
        let bits = [(and.lhs, and.rhs), (and.rhs, and.lhs)]
            .into_iter()
            .find(|&(x, other)| less_one(other, x))?
            .0;
        let (start, ty) = (func.across(entry, bits), func.ty(bits));
        let is_nonzero = decided_at(
            func,
            self.dominators,
            func.source(entry),
            Comparison { lhs: start, ..stays },
        ) == Some(true);
        let is_only_use =
            func.use_count(bits) == 2 && func.across(back, bits) == stays.lhs && start != bits;
        self.cx
            .target()
            .cost(Opcode::POPCOUNT, ty, ty)
            .filter(|cost| cost.0 <= 8 && is_nonzero && is_only_use)?;

        close_loop(func, self.dominators, self.loops, self.this);
        let total = func.at_end(func.source(entry)).popcount(start);
        let left = func.add_merged_param(header, ty, |_, _| total);
        let mut b = func.at_end(header);
        let next = b.binary_imm(Opcode::ADD, left, -1);
        let goes_on =
            b.icmp_imm(if back == branch.if_true { IntCC::Ne } else { IntCC::Eq }, next, 0);
        func.set_argument(back, func.params(header).len() - 1, next);
        func.rewrite(func.terminator(header), Opcode::BRANCH, &[goes_on]);
        func.replace_uses_if(stays.lhs, stays.rhs, |func, place| {
            func.receiver(place).is_some_and(|(edge, _)| edge != back)
        });
        Some(())
    }
}

/// The lowest address of a stream whose last iteration is `last`.
fn lowest(b: &mut Builder, stream: &Affine, last: Value) -> Value {
    let ty = b.pointer_type();
    if stream.step < 0 { stream.emit_at(b, ty, last) } else { stream.start.emit(b, ty) }
}
