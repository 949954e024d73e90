//! Lays out the frame, and adds the prologue and the epilogues.
//!
//! ```text
//! stack arguments
//! unnamed argument registers
//! lr
//! fp                  <- fp, if the function needs a frame pointer
//! saved r registers
//! saved d registers
//! locals and spills
//! outgoing arguments  <- sp
//! ```
//!
//! An offset too large for its instruction is first added to the scratch register.

use passel_arm_opcodes::immediates::chunks;
use passel_arm_opcodes::registers::*;
use passel_arm_opcodes::*;
use passel_sdk::codegen::frame::{Layout, SHRINK_WRAP, Sequence};
use passel_sdk::codegen::variadic::pushed_bytes;
use passel_sdk::ir;
use passel_sdk::mir::generic::{Reload, Spill, UnwindOp};
use passel_sdk::mir::{
    Address, Bank, Effects, Function, Inst, Modifier, Operand, Pairing, Reg, RegSet, SlotKind,
    Source,
};
use passel_sdk::plugin::{Context, Error};

use crate::select::{Reach, access_ops};

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let (location, unnamed) = (func.location, pushed_bytes(&func.signature).next_multiple_of(8));
    let func = func.machine_mut();
    move_tail_call_targets(func);
    Sequence::rewrite_all(func, split_unsuitable_pair);
    let layout = Layout::new(func)?;
    let shape = Shape::new(func, &layout, unnamed.into());
    let prologue = Sequence::of(func, location, |code| shape.prologue(code));
    let epilogue = Sequence::of(func, location, |code| shape.epilogue(code));
    let region = layout.framed_region(func, cx.option(SHRINK_WRAP) && !prologue.is_empty());
    layout.resolve_slots(func, |kind| shape.origin(kind));
    region.wrap(func, &prologue, &epilogue);
    Sequence::rewrite_all(func, |code, inst| {
        if !return_by_pop(code, inst) {
            finish_access(code, inst);
        }
    });
    Ok(())
}

/// The epilogue runs before a tail call, so the address must be in a register that it leaves alone.
fn move_tail_call_targets(func: &mut Function) {
    Sequence::rewrite_all(func, |code, inst| {
        if let Some(Transfer { op: TransferOp::TailBx, target: Source::Reg(target), .. }) =
            code.func.view(&inst)
            && CALLEE_SAVED.contains(target)
        {
            code.copy(SCRATCH, target, 4);
            code.func.operands_mut(&inst)[0].reg = SCRATCH;
        }
        code.insts.push(inst);
    });
}

/// `ldrd` and `strd` need an even register and the next, which the allocator may not have found.
fn split_unsuitable_pair(code: &mut Sequence, inst: Inst) {
    let (address, first, second, is_load) = match (code.func.view(&inst), code.func.view(&inst)) {
        (Some(LoadPair { address, first, second, .. }), _) => (address, first, second, true),
        (_, Some(StorePair { address, first, second, .. })) => (address, first, second, false),
        _ => return code.insts.push(inst),
    };
    if Pairing::are_neighbours(first, second) {
        return code.insts.push(inst);
    }
    let mut halves = [(first, address), (second, address.plus(4))];
    if first == address.base {
        halves.reverse();
    }
    for (reg, address) in halves {
        let half = match is_load {
            true => {
                code.func.rebuild(&inst, Load { op: LoadOp::Ldr, width: 4, result: reg, address })
            }
            false => {
                code.func.rebuild(&inst, Store { op: StoreOp::Str, width: 4, address, value: reg })
            }
        };
        code.insts.push(half);
    }
}

struct Shape {
    unnamed_bytes: i64,
    integers: RegSet,
    /// These are consecutive.
    floats: RegSet,
    has_frame_pointer: bool,
    is_dynamic: bool,
    log2_realignment: Option<u32>,
    locals: i64,
}

fn address_of(code: &mut Sequence, result: Reg, address: Address) {
    code.add(Make { op: MakeOp::AddressOf, width: 4, result, source: address.into() });
}

fn step(code: &mut Sequence, op: FrameStepOp, number: i64) {
    code.add(FrameStep { op, width: 4, number });
}

fn count(registers: RegSet) -> i64 {
    registers.iter().count() as i64
}

impl Shape {
    fn new(func: &Function, layout: &Layout, unnamed_bytes: i64) -> Self {
        let has_frame_pointer = func.needs_frame_pointer();
        let mut integers = layout.saved & RegSet::from_mask(Bank::INTEGER, u32::MAX);
        if has_frame_pointer {
            integers.insert(FP);
        }
        if has_frame_pointer || layout.has_calls {
            integers.insert(LR);
        }
        let mut locals = layout.size.next_multiple_of(8) as i64;
        // Saving one more register is the cheapest way to keep the stack aligned.
        if count(integers) % 2 == 1 && (layout.has_calls || locals > 0 || func.frame.is_dynamic) {
            match (4..10).map(r).find(|&reg| !integers.contains(reg)).filter(|_| locals == 0) {
                Some(spare) => integers.insert(spare),
                None => locals += 4,
            }
        }
        let used = layout.saved.mask(FLOATS)
            | with_overlapping(layout.saved & RegSet::from_mask(QUADS, u32::MAX)).mask(FLOATS);
        let span =
            used.checked_ilog2().map_or(0, |last| (2 << last) - (1 << used.trailing_zeros()));
        Self {
            unnamed_bytes,
            integers,
            floats: RegSet::from_mask(FLOATS, span),
            has_frame_pointer,
            is_dynamic: func.frame.is_dynamic,
            log2_realignment: func.needs_realignment().then(|| func.frame.alignment().ilog2()),
            locals,
        }
    }

    fn saved_bytes(&self) -> i64 {
        self.unnamed_bytes + 4 * count(self.integers) + 8 * count(self.floats)
    }

    /// How far the frame pointer is below the stack arguments.
    fn frame_depth(&self) -> i64 {
        self.unnamed_bytes + 8
    }

    fn below_saves(&self) -> Address {
        Address::based(FP, self.frame_depth() - self.saved_bytes())
    }

    fn origin(&self, kind: SlotKind) -> Address {
        match kind {
            SlotKind::INCOMING if self.has_frame_pointer => Address::based(FP, self.frame_depth()),
            SlotKind::INCOMING => Address::based(SP, self.locals + self.saved_bytes()),
            _ if kind == SlotKind::DYNAMIC || !self.is_dynamic => Address::based(SP, 0),
            _ if self.log2_realignment.is_some() => Address::based(BASE, 0),
            _ => self.below_saves().plus(-self.locals),
        }
    }

    fn prologue(&self, code: &mut Sequence) {
        let mut depth = self.unnamed_bytes;
        if depth > 0 {
            step(code, FrameStepOp::Reserve, depth);
            code.unwind(UnwindOp::FrameAddress, SP, depth);
        }
        let saves = [(FrameStepOp::Push, self.integers, 4), (FrameStepOp::Vpush, self.floats, 8)];
        for (op, registers, size) in saves.into_iter().filter(|save| !save.1.is_empty()) {
            step(code, op, (registers.mask(Bank::INTEGER) | registers.mask(FLOATS)).into());
            depth += size * count(registers);
            let is_found_by_frame_pointer = self.has_frame_pointer && op == FrameStepOp::Vpush;
            code.unwind_if(!is_found_by_frame_pointer, UnwindOp::FrameAddress, SP, depth);
            (0..).zip(registers.iter()).for_each(|(position, reg)| {
                code.unwind(UnwindOp::Saved, reg, position * size - depth)
            });
            if self.has_frame_pointer && op == FrameStepOp::Push {
                step(code, FrameStepOp::SetFrame, depth - self.frame_depth());
                code.unwind(UnwindOp::FrameAddress, FP, self.frame_depth());
            }
        }
        for chunk in chunks(self.locals as u32) {
            step(code, FrameStepOp::Reserve, chunk.into());
            depth += i64::from(chunk);
            code.unwind_if(!self.has_frame_pointer, UnwindOp::FrameAddress, SP, depth);
        }
        if let Some(bits) = self.log2_realignment {
            step(code, FrameStepOp::Realign, bits.into());
            if self.is_dynamic {
                code.copy(BASE, SP, 4);
            }
        }
    }

    fn epilogue(&self, code: &mut Sequence) {
        let mut depth = self.saved_bytes();
        if self.is_dynamic || self.log2_realignment.is_some() {
            address_of(code, SP, self.below_saves());
        } else if self.locals > 0 {
            address_of(code, SP, Address::based(SP, self.locals));
            code.unwind_if(!self.has_frame_pointer, UnwindOp::FrameAddress, SP, depth);
        }
        let saves = [(FrameStepOp::Vpop, self.floats, 8), (FrameStepOp::Pop, self.integers, 4)];
        for (op, registers, size) in saves.into_iter().filter(|save| !save.1.is_empty()) {
            let number = (registers.mask(Bank::INTEGER) | registers.mask(FLOATS)).into();
            let restored = [Operand::clobbers(registers | RegSet::of(&[SP]))];
            let pop =
                code.func.build_with(FrameStep { op, width: 4, number }, &restored, code.location);
            code.insts.push(pop);
            depth -= size * count(registers);
            code.unwind(UnwindOp::FrameAddress, SP, depth);
        }
        if depth > 0 {
            address_of(code, SP, Address::based(SP, depth));
            code.unwind(UnwindOp::FrameAddress, SP, 0);
        }
    }
}

/// If `inst` returns just after `lr` is restored, restores `pc` instead.
fn return_by_pop(code: &mut Sequence, inst: Inst) -> bool {
    let (link, counter) = (1 << LR.number(), 1 << PC.number());
    if inst.opcode == BareOp::Ret.opcode()
        && let [.., pop, _unwind] = code.insts[..]
        && let Some(pop @ FrameStep { op: FrameStepOp::Pop, .. }) = code.func.view(&pop)
        && pop.number & link != 0
    {
        let results = code.func.operands(&inst).to_vec();
        let both =
            FrameStep { op: FrameStepOp::PopAndReturn, number: pop.number ^ link ^ counter, ..pop };
        code.insts.truncate(code.insts.len() - 2);
        code.insts.push(code.func.build_with(both, &results, inst.location));
        return true;
    }
    false
}

/// Turns a spill or reload into a plain access, and brings an address within its instruction's reach.
fn finish_access(code: &mut Sequence, mut inst: Inst) {
    let (func, width) = (&mut *code.func, inst.width);
    if let Some(Spill { address, source: value, .. }) = func.view(&inst) {
        let op = access_ops(value.bank(), width, true).1;
        inst = func.rebuild(&inst, Store { op, width, address, value });
    } else if let Some(Reload { result, address, .. }) = func.view(&inst) {
        let op = access_ops(result.bank(), width, true).0;
        inst = func.rebuild(&inst, Load { op, width, result, address });
    }
    let reach = Reach::of_inst(func, &inst);
    let is_far =
        |address: Address| address.modifier == Modifier::NONE && !reach.takes(address.offset);
    let far = (0..).zip(func.operands(&inst)).find_map(|(position, operand)| {
        Some((position, operand.address().filter(|&address| is_far(address))?))
    });
    if let Some((position, far)) = far.filter(|_| !func.effects(&inst).has(Effects::ADDRESS_ONLY)) {
        let near = reach.remainder(far.offset);
        func.operands_mut(&inst)[position] = Source::Memory(Address::based(SCRATCH, near)).into();
        if step_scratch_to(code, far.plus(-near)).is_none() {
            address_of(code, SCRATCH, far.plus(-near));
        }
    }
    code.insts.push(inst);
}

/// Has the last vector access through the scratch register step it on, if that makes it `wanted`.
fn step_scratch_to(code: &mut Sequence, wanted: Address) -> Option<()> {
    const WINDOW: usize = 32;
    let func = &mut *code.func;
    let (mut last_access, mut distance) = (None, 0);
    for (position, inst) in code.insts.iter().enumerate().rev().take(WINDOW) {
        if func.effects(inst).has(Effects::CALL.and(Effects::VOLATILE))
            || func.written(inst).contains(wanted.base)
        {
            return None;
        }
        if let Some(Make { result: SCRATCH, source, .. }) = func.view(inst) {
            let last: &mut Inst =
                &mut code.insts[last_access.filter(|_| source == wanted.plus(-distance).into())?];
            let stepped =
                Address { modifier: POST_INDEX, ..Address::based(SCRATCH, last.width.into()) };
            let mut operands = func.operands(last).to_vec();
            *operands.iter_mut().find(|operand| operand.is_memory())? =
                Source::Memory(stepped).into();
            operands.push(Operand::output(SCRATCH));
            let access = func.access(last);
            *last = func.build_raw(last.opcode, last.width, &operands, last.location);
            access.into_iter().for_each(|access| func.set_access(last, access));
            return Some(());
        }
        if func.uses(inst).chain(func.defs(inst)).any(|reg| reg == SCRATCH) {
            let steps = func.written(inst).contains(SCRATCH);
            if Reach::of_inst(func, inst) != Reach::Vector || steps != last_access.is_some() {
                return None;
            }
            last_access.get_or_insert(position);
            distance += i64::from(inst.width);
        }
    }
    None
}
