//! What SVE's and SME's interfaces add to calls, entries and exits: switches of streaming mode, the
//! life of ZA, and the registers that a function with scalable arguments must keep.
//!
//! This runs after register allocation, so that nothing can come between a switch and its call.
//! Beside a call, an entry or an exit, `x9` to `x12` hold nothing, except a callee's address.

use passel_aarch64_opcodes::registers::{HALF_SAVED, SCRATCH, x};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::frame::Sequence;
use passel_sdk::ir::{Interface, Signature};
use passel_sdk::mir::generic::{Assembly, AssemblyOp, Move, Reload, ReloadOp, Spill, SpillOp};
use passel_sdk::mir::{
    Address, Bank, Effects, Function, Inst, Operand, Reg, RegSet, SlotKind, Source,
};
use passel_sdk::plugin::Error;

/// What a function with scalable arguments or results keeps whole: `z8` to `z23` and `p4` to `p15`.
pub const KEPT_WHOLE: RegSet =
    RegSet::from_mask(Bank::VECTOR, 0xff_ff00).union(RegSet::from_mask(Bank::PREDICATE, 0xfff0));
/// The longest vector, in bytes. ZA holds as many of them.
const LONGEST: u64 = 256;

/// Saves the ZA of a caller that left that to us, and starts a new one. The block that `tpidr2_el0`
/// points to holds the address of a buffer and a number of vectors.
const NEW_ZA: &str = "mrs x9,tpidr2_el0; cbz x9,3f; ldr x10,[x9]; ldrh w11,[x9,8]; cbz x10,2f; cbz w11,2f; mov w12,0; \
    1: str za[w12,0],[x10]; addsvl x10,x10,1; add w12,w12,1; cmp w12,w11; b.lo 1b; \
    2: msr tpidr2_el0,xzr; 3: smstart za; zero {za}";
/// With such a block in `x16`, loads ZA again if a callee had to save it.
const RESTORE_ZA: &str = "smstart za; mrs x9,tpidr2_el0; cbnz x9,2f; ldp x10,x11,[x16]; mov w12,0; \
    1: ldr za[w12,0],[x10]; addsvl x10,x10,1; add w12,w12,1; cmp w12,w11; b.lo 1b; \
    2: msr tpidr2_el0,xzr";

const CALL_FLAGS: [Interface; 3] =
    [Interface::STREAMING, Interface::STREAMING_COMPATIBLE, Interface::SHARES_ZA];

pub fn has_scalable(signature: &Signature) -> bool {
    signature.params.iter().chain(&signature.results).any(|param| param.ty.is_scalable())
}

/// Whether the linker must not run code of its own, such as lazy binding, on the way to the function.
pub fn is_variant(signature: &Signature) -> bool {
    has_scalable(signature) || CALL_FLAGS.iter().any(|&flag| signature.interface.contains(flag))
}

/// The last operand of a call of a variant function.
pub fn call_operand(callee: Interface) -> Operand {
    let bits =
        CALL_FLAGS.iter().rev().fold(0, |bits, &flag| bits << 1 | i64::from(callee.contains(flag)));
    Source::from(bits).into()
}

fn variant_callee(func: &Function, call: &Inst) -> Option<Interface> {
    let bits = func.operands(call)[1..].last()?.source()?.number()?;
    Some(
        (0..)
            .zip(CALL_FLAGS)
            .fold(Interface::NONE, |all, (bit, flag)| all | flag.when(bits >> bit & 1 != 0)),
    )
}

fn is_call(func: &Function, inst: &Inst) -> bool {
    matches!(func.view(inst), Some(Transfer { op: TransferOp::Bl | TransferOp::Blr, .. }))
}

/// A change of streaming mode, which zeroes every vector and predicate register.
#[derive(Clone, Copy)]
pub struct Switch {
    to_streaming: bool,
    /// The function may have been entered in that mode already.
    is_conditional: bool,
}

impl Switch {
    pub fn between(from: Interface, to: Interface) -> Option<Self> {
        (from != to && to != Interface::STREAMING_COMPATIBLE).then_some(Self {
            to_streaming: to == Interface::STREAMING,
            is_conditional: from == Interface::STREAMING_COMPATIBLE,
        })
    }
}

fn assemble(code: &mut Sequence, lines: &str, operands: &[Operand]) {
    let template = code.func.intern_name(&lines.replace("; ", "\n\t")).into();
    let inst = code.func.build_with(
        Assembly { op: AssemblyOp::Assembly, width: 0, template },
        operands,
        code.location,
    );
    code.insts.push(inst);
}

fn address_of(code: &mut Sequence, result: Reg, address: Address) {
    code.add(Make { op: MakeOp::AddressOf, width: 8, result, source: address.into() });
}

/// Slots that no instruction uses take no room.
struct Places {
    /// `svcr` on entry.
    state: Address,
    arguments: Address,
    block: Address,
    za: Address,
    kept: Address,
}

impl Places {
    fn switch(
        &self,
        code: &mut Sequence,
        switch: Switch,
        is_back: bool,
        live: impl Iterator<Item = Reg>,
    ) {
        let live = live.filter(|reg| reg.bank() == Bank::VECTOR);
        let saved: Vec<_> =
            live.map(|reg| (reg, self.arguments.plus(16 * reg.number() as i64))).collect();
        for &(source, address) in &saved {
            code.add(Spill { op: SpillOp::Spill, width: 16, address, source });
        }
        let change = if switch.to_streaming != is_back { "smstart sm" } else { "smstop sm" };
        if switch.is_conditional {
            code.add(Reload {
                op: ReloadOp::Reload,
                width: 8,
                result: SCRATCH,
                address: self.state,
            });
            let skip = if switch.to_streaming { "tbnz" } else { "tbz" };
            assemble(code, &format!("{skip} x16,0,1f; {change}; 1:"), &[]);
        } else {
            assemble(code, change, &[]);
        }
        for &(result, address) in &saved {
            code.add(Reload { op: ReloadOp::Reload, width: 16, result, address });
        }
    }

    fn kept(&self, registers: RegSet) -> impl Iterator<Item = (Reg, u8, Address)> {
        let width = |reg: Reg| if reg.bank() == Bank::VECTOR { SCALABLE } else { 32 };
        (0..)
            .step_by(LONGEST as usize)
            .zip(registers.iter())
            .map(move |(offset, reg)| (reg, width(reg), self.kept.plus(offset)))
    }
}

/// How the prologue's saves of `d8` to `d15` change.
#[derive(Default)]
pub struct Saves {
    pub added: RegSet,
    pub removed: RegSet,
}

pub fn expand(func: &mut Function, signature: &Signature) -> Result<Saves, Error> {
    let (own, keeps_whole) = (signature.interface, has_scalable(signature));
    let callees: Vec<_> = func
        .insts()
        .filter(|inst| is_call(func, inst))
        .map(|call| variant_callee(func, call))
        .collect();
    if own == Interface::NONE && !keeps_whole && callees.iter().all(Option::is_none) {
        return Ok(Saves::default());
    }
    if own.body_mode() != Interface::NONE
        && let Some(inst) = func.insts().find(|inst| is_advanced_simd(func, inst))
    {
        return Err(Error::at(
            inst.location,
            "this needs Advanced SIMD, which streaming mode lacks",
        ));
    }
    let callees = callees.into_iter().map(Option::unwrap_or_default);
    let switch_for = |callee: Interface| Switch::between(own.body_mode(), callee.mode());
    let is_lazy = |callee: Interface| own.has_za() && !callee.contains(Interface::SHARES_ZA);
    let entering = Switch::between(own.mode(), own.body_mode());
    let switches: Vec<Switch> = callees.clone().filter_map(switch_for).chain(entering).collect();
    let changed = func.insts().fold(RegSet::EMPTY, |all, inst| {
        all | if func.effects(inst).has(Effects::CALL) { KEPT_WHOLE } else { func.written(inst) }
    });
    let kept = if keeps_whole { changed & KEPT_WHOLE } else { RegSet::EMPTY };
    let sizes = [8, 8 * 16, 16, LONGEST * LONGEST, LONGEST * kept.iter().count() as u64];
    let [state, arguments, block, za, kept_place] =
        sizes.map(|size| Address::slot(func.frame.add_slot(SlotKind::LOCAL, size, 16)));
    let places = Places { state, arguments, block, za, kept: kept_place };
    let (entry, has_lazy_call) = (func[func.entry()].insts[0], callees.clone().any(is_lazy));

    Sequence::rewrite_all(func, |code, inst| {
        let (inputs, outputs): (Vec<Reg>, Vec<Reg>) =
            (code.func.uses(&inst).collect(), code.func.defs(&inst).collect());
        if inst.opcode == entry.opcode {
            code.insts.push(inst);
            for (source, width, address) in places.kept(kept) {
                code.add(Spill { op: SpillOp::Spill, width, address, source });
            }
            if switches.iter().any(|switch| switch.is_conditional) {
                assemble(code, "mrs x9,svcr", &[]);
                code.add(Spill {
                    op: SpillOp::Spill,
                    width: 8,
                    address: places.state,
                    source: x(9),
                });
            }
            if own.contains(Interface::NEW_ZA) {
                assemble(code, NEW_ZA, &[]);
            }
            if has_lazy_call {
                address_of(code, x(9), places.block);
                address_of(code, x(10), places.za);
                assemble(code, "rdsvl x11,1; stp x10,x11,[x9]", &[]);
            }
            if let Some(switch) = entering {
                places.switch(code, switch, false, outputs.into_iter());
            }
        } else if code.func.effects(&inst).has(Effects::RETURN) {
            if let Some(switch) = entering {
                places.switch(code, switch, true, inputs.into_iter());
            }
            if own.contains(Interface::NEW_ZA) {
                assemble(code, "smstop za", &[]);
            }
            for (result, width, address) in places.kept(kept) {
                code.add(Reload { op: ReloadOp::Reload, width, result, address });
            }
            code.insts.push(inst);
        } else if is_call(code.func, &inst) {
            let (variant, target) =
                (variant_callee(code.func, &inst), code.func.operands(&inst)[0]);
            if variant.is_some() && !target.is_reg() {
                assemble(code, ".variant_pcs %c0", &[target]);
            }
            let (switch, is_lazy) =
                (switch_for(variant.unwrap_or_default()), is_lazy(variant.unwrap_or_default()));
            if is_lazy {
                address_of(code, SCRATCH, places.block);
                assemble(code, "msr tpidr2_el0,x16", &[]);
            }
            switch
                .into_iter()
                .for_each(|switch| places.switch(code, switch, false, inputs.iter().copied()));
            code.insts.push(inst);
            switch
                .into_iter()
                .for_each(|switch| places.switch(code, switch, true, outputs.iter().copied()));
            if is_lazy {
                address_of(code, SCRATCH, places.block);
                assemble(code, RESTORE_ZA, &[]);
            }
        } else {
            code.insts.push(inst);
        }
    });
    Ok(Saves { added: if switches.is_empty() { RegSet::EMPTY } else { HALF_SAVED }, removed: kept })
}

fn is_advanced_simd(func: &Function, inst: &Inst) -> bool {
    let is_vector_format = func.view::<Binary>(inst).is_some()
        || func.view::<Unary>(inst).is_some()
        || func.view::<Accumulate>(inst).is_some()
        || func.view::<Splat>(inst).is_some();
    is_vector_format && inst.width <= 16 || func.view::<Move>(inst).is_some() && inst.width == 16
}
