//! The walk over a function, and the record of which values were split.

use passel_sdk::ir::text::print_inst;
use passel_sdk::ir::{Block, Builder, Function, Inst, Opcode, Type, Value, ValueDef, View};
use passel_sdk::plugin::{Context, Error};
use passel_sdk::table::Handle;
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::identities::by_identity;
use crate::{
    bytes, float, integer, lanes, masks, misaligned, scalarize, soft_float, split, switch, wide,
};

/// What took the place of an instruction.
pub enum Outcome {
    /// These values, one for each result.
    Values(SmallVec<[Value; 2]>),
    /// The low and the high half of its result.
    Halves(Value, Value),
    /// The instruction was changed or removed where it stood.
    Done,
}

impl Outcome {
    /// For an instruction without results.
    pub fn nothing() -> Self {
        Self::Values(SmallVec::new())
    }
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self::Values([value][..].into())
    }
}

impl From<(Value, Value)> for Outcome {
    fn from(values: (Value, Value)) -> Self {
        Self::Values(SmallVec::from_buf(values.into()))
    }
}

pub struct Legalizer {
    pub target: Target,
    /// The halves of each parameter that is too wide.
    halves: FxHashMap<Value, (Value, Value)>,
    /// Each parameter that was split, with its halves, the wider ones first.
    split_params: Vec<(Value, Value, Value)>,
    split_insts: Vec<Inst>,
}

pub fn run(cx: &mut Context, func: &mut Function) -> Result<(), Error> {
    let mut legalizer = Legalizer {
        target: cx.target(),
        halves: FxHashMap::default(),
        split_params: Vec::new(),
        split_insts: Vec::new(),
    };
    resolve_guards(func);
    func.remove_unreachable_blocks();
    let (target, declarations) = (cx.target(), cx.declarations());
    let no_code = |func: &Function, inst| {
        let text = print_inst(declarations, func, inst);
        Error::at(func.location(inst), format!("this target has no code for `{text}`"))
    };
    lanes::take_apart(&mut legalizer, func).map_err(|inst| no_code(func, inst))?;
    soft_float::soften(&mut legalizer, func);
    let mut splitter = misaligned::Splitter::new(target, declarations);
    if !target.scalars().fast_unaligned_access {
        // These go first, while a byte swap beside them is still whole.
        for inst in func.all_insts().collect::<Vec<_>>() {
            if !func.is_removed(inst) {
                splitter.align_bytes(func, inst);
                splitter.expand(func, inst);
            }
        }
    }
    let order = func.reverse_postorder();
    let in_order =
        |func: &Function| order.iter().flat_map(|&block| func.insts(block)).collect::<Vec<_>>();
    if func.value_table(()).keys().any(|value| masks::is_bare_mask(func.ty(value))) {
        masks::prepare(legalizer.target, func, in_order(func).into_iter(), &order, &mut []);
    }
    order.iter().for_each(|&block| legalizer.split_params(func, block));
    let mut pending = in_order(func);
    pending.reverse();
    while let Some(inst) = pending.pop() {
        if func.is_removed(inst) || legalizer.is_legal(func, inst) {
            continue;
        }
        let (first_inst, first_block) = (func.inst_table(()).len(), func.block_table(()).len());
        let new_insts = |func: &Function| (first_inst..func.inst_table(()).len()).map(Inst::new);
        if splitter.expand(func, inst) {
            pending.extend(new_insts(func).rev().chain([inst]));
            continue;
        }
        let mut outcome = legalizer.expand(func, inst).ok_or_else(|| no_code(func, inst))?;
        let kept = if let Outcome::Values(values) = &mut outcome {
            values.as_mut_slice()
        } else {
            &mut []
        };
        masks::prepare(legalizer.target, func, new_insts(func), &[], kept);
        legalizer.replace(func, inst, outcome);
        (first_block..func.block_table(()).len())
            .for_each(|index| legalizer.split_params(func, Block::new(index)));
        pending.extend(new_insts(func).rev());
    }
    legalizer.finish(func);
    Ok(())
}

/// Whether an operand or a result of `inst` has a type that `is_wanted`.
pub fn involves(func: &Function, inst: Inst, is_wanted: impl Fn(Type) -> bool) -> bool {
    let mut values = func.operands(inst).iter().copied().chain(func.results(inst));
    values.any(|value| is_wanted(func.ty(value)))
}

/// A guard that no pass resolved takes the original code.
fn resolve_guards(func: &mut Function) {
    let guards = func.blocks().filter_map(|block| match func.view(func.terminator(block)) {
        View::Guard(guard) => Some(guard.original),
        _ => None,
    });
    guards.collect::<Vec<_>>().into_iter().for_each(|edge| func.keep_only_edge(edge));
}

impl Legalizer {
    /// Whether a value of this type needs more than one register.
    pub fn is_wide(&self, ty: Type) -> bool {
        let vector_bits = self.target.vectors().max_bits;
        match ty.is_vector() {
            true if ty.is_scalable() => false,
            // A predicate has a bit for each byte of a vector.
            true if ty.lane() == Type::I1 => ty.lanes() > vector_bits / 8,
            true => ty.bits() > vector_bits && ty.lanes() > 1,
            false => ty.is_int() && ty.bits() > self.target.scalars().register_bits,
        }
    }

    pub fn half_type(&self, ty: Type) -> Type {
        if ty.is_vector() { ty.with_lanes(ty.lanes() / 2) } else { Type::int(ty.bits() / 2) }
    }

    /// Whether the target has code of its own for a plain operation on one type.
    pub fn selects(&self, opcode: Opcode, ty: Type) -> bool {
        !self.is_wide(ty) && self.target.selects(opcode.into(), ty, ty)
    }

    fn touches_wide(&self, func: &Function, inst: Inst) -> bool {
        // A shuffle's pattern is never in a register.
        let operands = func.operands(inst);
        let operands = if func.opcode(inst) == Opcode::SHUFFLE { &operands[..2] } else { operands };
        operands.iter().copied().chain(func.results(inst)).any(|value| self.is_wide(func.ty(value)))
    }

    fn is_legal(&self, func: &Function, inst: Inst) -> bool {
        match func.opcode(inst) {
            Opcode::JUMP | Opcode::BRANCH => true,
            Opcode::SWITCH => switch::is_table(func, inst),
            Opcode::MEMCPY | Opcode::MEMMOVE | Opcode::MEMSET
                if bytes::pieces(self.target.scalars(), func, inst).is_some() =>
            {
                false
            }
            _ if self.touches_wide(func, inst) || split::prefers_halves(func, inst) => false,
            _ => {
                let (ty, second) = Target::query_types(func, inst);
                self.target.selects(func.template(inst), ty, second)
            }
        }
    }

    fn expand(&mut self, func: &mut Function, inst: Inst) -> Option<Outcome> {
        let (ty, second) = Target::query_types(func, inst);
        match func.opcode(inst) {
            Opcode::SWITCH => Some(switch::lower(self, func, inst)),
            // These can be neither split nor taken lane by lane.
            _ if involves(func, inst, Type::is_scalable) => {
                by_identity(self, &mut func.before(inst), inst)
            }
            Opcode::RESTRICT_SCOPE => Some(Outcome::nothing()),
            Opcode::IS_CONSTANT => Some(func.bool(false).into()),
            Opcode::MEMCPY | Opcode::MEMMOVE | Opcode::MEMSET => {
                bytes::expand(self, &mut func.before(inst), inst)
            }
            Opcode::CALL | Opcode::RETURN => wide::split_call(self, &mut func.before(inst), inst),
            _ if involves(func, inst, Type::is_vector) => {
                let is_split = self.touches_wide(func, inst) || split::prefers_halves(func, inst);
                let b = &mut func.before(inst);
                let fits = |ty: Type| ty.is_vector() || !self.is_wide(ty);
                let has_wide_number =
                    !b.inputs(inst).chain(b.results(inst)).all(|value| fits(b.ty(value)));
                has_wide_number
                    .then(|| wide::narrow_number(self, b, inst))
                    .flatten()
                    .or_else(|| self.expand_vector(b, inst))
                    .or_else(|| if is_split { self.split_vector(b, inst) } else { None })
                    .or_else(|| self.expand_fitting(b, inst))
                    .or_else(|| scalarize::expand(func, inst))
            }
            _ if ty.is_float() || second.is_float() => {
                float::expand(self, &mut func.before(inst), inst)
                    .or_else(|| wide::split(self, &mut func.before(inst), inst))
                    .or_else(|| integer::expand(self, func, inst))
            }
            _ if self.touches_wide(func, inst) => wide::split(self, &mut func.before(inst), inst)
                .or_else(|| integer::expand(self, func, inst)),
            _ => integer::expand(self, func, inst),
        }
    }

    pub fn replace(&mut self, func: &mut Function, inst: Inst, outcome: Outcome) {
        match outcome {
            Outcome::Values(values) => {
                for (old, mut new) in func.results(inst).zip(values) {
                    if func.ty(old) != func.ty(new) {
                        let lane = func.ty(old).lane();
                        new = masks::cast(&mut func.before(inst), new, lane);
                    }
                    func.replace_uses(old, new);
                }
                func.remove_inst(inst);
            }
            Outcome::Halves(low, high) => {
                // Until its users are split too, it only holds its halves, whatever its type.
                func.rewrite(inst, Opcode::CONCAT, &[low, high]);
                self.split_insts.push(inst);
            }
            Outcome::Done => {}
        }
    }

    /// The low and the high half of a vector or of a wide integer.
    pub fn halves(&self, b: &mut Builder, value: Value) -> (Value, Value) {
        let (ty, half) = (b.ty(value), self.half_type(b.ty(value)));
        match b.def(value) {
            _ if ty.is_vector() && (b.is_constant(value) || !self.is_wide(ty)) => {
                split::halves_of_whole(b, value)
            }

            ValueDef::Undef => (b.undef(half), b.undef(half)),
            ValueDef::Bits(bits) => (b.constant(half, bits), b.constant(half, bits >> half.bits())),
            ValueDef::Result(inst, _) => (b.operands(inst)[0], b.operands(inst)[1]),
            _ => self.halves[&value],
        }
    }

    /// Adds a parameter for each half of a wide one. Their arguments follow when all is split.
    fn split_params(&mut self, func: &mut Function, block: Block) {
        let mut position = 0;
        while let Some(&param) = func.params(block).get(position) {
            position += 1;
            if self.is_wide(func.ty(param)) {
                let half = self.half_type(func.ty(param));
                let [low, high] = [(); 2]
                    .map(|()| func.add_merged_param(block, half, |func, _| func.undef(half)));
                self.halves.insert(param, (low, high));
                self.split_params.push((param, low, high));
            }
        }
    }

    fn finish(self, func: &mut Function) {
        let position = |func: &Function, param| match func.def(param) {
            ValueDef::Param(_, position) => position,
            _ => unreachable!("it is a parameter"),
        };
        for &(param, low, high) in &self.split_params {
            for (edge, argument) in func.incoming_values(param).collect::<Vec<_>>() {
                let halves = self.halves(&mut func.at_end(func.source(edge)), argument);
                func.set_argument(edge, position(func, low), halves.0);
                func.set_argument(edge, position(func, high), halves.1);
            }
        }
        let mut blocks: Vec<Block> =
            self.split_params.iter().filter_map(|&(param, ..)| func.def_block(param)).collect();
        blocks.dedup();
        blocks.into_iter().for_each(|block| {
            func.retain_params(block, |func, param| !self.is_wide(func.ty(param)))
        });
        self.split_insts.iter().for_each(|&inst| func.remove_inst(inst));
        func.remove_unreachable_blocks();
        // What is left over would keep instruction selection from folding its operands.
        if !self.split_insts.is_empty() {
            for inst in func
                .postorder()
                .into_iter()
                .flat_map(|block| func.insts_backward(block))
                .collect::<Vec<_>>()
            {
                if func.is_dead(inst) {
                    func.remove_inst(inst);
                } else if func.opcode(inst) == Opcode::CONCAT {
                    sink_to_users(func, inst);
                }
            }
        }
    }
}

/// Moves `inst` to the block after its own, if only that needs it. A loop that tests the parts of
/// a mask then joins them only on its way out.
fn sink_to_users(func: &mut Function, inst: Inst) -> Option<()> {
    let mut blocks = func.users(func.result(inst)).map(|user| func.block_of(user));
    let block = blocks.next()?;
    let follows = func.source(func.only_incoming(block)?) == func.block_of(inst);
    if follows && blocks.all(|other| other == block) {
        drop(blocks);
        func.move_before(inst, func.first_inst(block)?);
    }
    Some(())
}

/// Opens a gap in the control flow just before `inst`. Returns the block that now ends without a
/// terminator, and the new one that starts with `inst`.
pub fn open_gap(func: &mut Function, inst: Inst) -> (Block, Block) {
    (func.block_of(inst), func.split_block(inst))
}

/// The result of a runtime routine.
pub fn call(b: &mut Builder, name: &str, arguments: &[Value], result: Type) -> Value {
    let call = b.call_runtime(name, arguments, &[result]);
    b.result(call)
}

/// The address of a new slot that holds `bytes` bytes.
pub fn scratch(b: &mut Builder, bytes: u32) -> Value {
    let align = scratch_alignment(b, bytes);
    let slot = b.add_slot(bytes.into(), align);
    b.slot_address(slot)
}

/// No more than every stack has, so that a frame is not realigned for it.
pub fn scratch_alignment(func: &Function, bytes: u32) -> u32 {
    bytes.next_power_of_two().min(2 * func.pointer_type().bytes())
}
