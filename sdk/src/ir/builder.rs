//! Adding instructions. The methods of the regular opcodes come from the table in `opcode.rs`.

use super::{
    Access, AtomicOp, Block, Flags, FloatCC, Function, Immediate, InlineAsm, Inst, IntCC, Location,
    Opcode, OperationRef, Ordering, Param, Signature, Symbol, Template, Type, Value,
};
use crate::table::Handle;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};

/// A place in a function at which instructions are added, in order.
pub struct Builder<'f> {
    func: &'f mut Function,
    block: Block,
    /// `NONE` at the end of the block.
    next: Inst,
    location: Location,
    flags: Flags,
}

impl Function {
    /// Builds just before `inst`, with its source location.
    #[track_caller]
    pub fn before(&mut self, inst: Inst) -> Builder<'_> {
        let (block, location) = (self.block_of(inst), self.location(inst));
        Builder { func: self, block, next: inst, location, flags: Flags::NONE }
    }

    /// Builds just after `inst`, with its source location.
    #[track_caller]
    pub fn after(&mut self, inst: Inst) -> Builder<'_> {
        let next = self.next_inst(inst).unwrap_or_default();
        Builder { next, ..self.before(inst) }
    }

    /// Builds at the start of `block`.
    pub fn at_start(&mut self, block: Block) -> Builder<'_> {
        match self.first_inst(block) {
            Some(first) => self.before(first),
            None => self.at_end(block),
        }
    }

    /// Builds at the end of `block`, but before its terminator if it has one.
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        if self.is_terminated(block) {
            return self.before(self.terminator(block));
        }
        let location = self.terminator(block).get().map_or(Location::UNKNOWN, |i| self.location(i));
        Builder { func: self, block, next: Inst::NONE, location, flags: Flags::NONE }
    }
}

impl Deref for Builder<'_> {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        self.func
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.func
    }
}

fn with_immediate(opcode: Opcode, immediate: impl Immediate) -> Template {
    Template { immediate: immediate.encode(), ..opcode.into() }
}

fn with_access(template: impl Into<Template>, access: Access) -> Template {
    Template { access, ..template.into() }
}

impl Builder<'_> {
    /// The block that the next instruction goes into.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Goes on at the end of `block`, before its terminator if it has one.
    pub fn switch_to(&mut self, block: Block) {
        self.next = self.func.at_end(block).next;
        self.block = block;
    }

    /// Goes on at the start of `block`.
    pub(crate) fn switch_to_start(&mut self, block: Block) {
        self.next = self.func.at_start(block).next;
        self.block = block;
    }

    /// Gives later instructions this source location.
    pub fn located(&mut self, location: Location) -> &mut Self {
        self.location = location;
        self
    }

    /// Gives the next instruction these flags: `b.flagged(Flags::NSW).add(x, y)`.
    pub fn flagged(&mut self, flags: Flags) -> &mut Self {
        self.flags = flags;
        self
    }

    /// Adds any instruction without edges. The typed methods are safer where the opcode is known.
    #[inline]
    pub fn inst(&mut self, mut template: Template, operands: &[Value], results: &[Type]) -> Inst {
        template.flags |= std::mem::take(&mut self.flags);
        let inst = self.func.make_inst(template, operands, results, self.location);
        self.func.link_inst(inst, self.block, self.next);
        inst
    }

    /// Adds any instruction with one result.
    #[inline]
    pub fn value(&mut self, template: impl Into<Template>, operands: &[Value], ty: Type) -> Value {
        let inst = self.inst(template.into(), operands, &[ty]);
        self.result(inst)
    }

    pub(super) fn pair(
        &mut self,
        template: Template,
        operands: &[Value],
        types: [Type; 2],
    ) -> (Value, Value) {
        let inst = self.inst(template, operands, &types);
        let first = self.result(inst);
        (first, Value::new(first.index() + 1))
    }

    /// Any opcode whose operands and result have one type.
    pub fn binary(&mut self, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
        self.value(opcode, &[lhs, rhs], self.ty(lhs))
    }

    /// [`Builder::binary`] with a constant on the right.
    pub fn binary_imm(&mut self, opcode: Opcode, lhs: Value, rhs: i64) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.int(ty, rhs);
        self.binary(opcode, lhs, rhs)
    }

    /// `xor` with all ones.
    pub fn not(&mut self, operand: Value) -> Value {
        self.binary_imm(Opcode::XOR, operand, -1)
    }

    /// `sub` from zero.
    pub fn neg(&mut self, operand: Value) -> Value {
        let ty = self.ty(operand);
        let zero = self.zero(ty);
        self.sub(zero, operand)
    }

    /// Extends or truncates an integer to `ty`, if it is not that already.
    pub fn resize(&mut self, ty: Type, operand: Value, signed: bool) -> Value {
        let from = self.ty(operand);
        let opcode = match ty.lane_bits().cmp(&from.lane_bits()) {
            std::cmp::Ordering::Equal => return operand,
            std::cmp::Ordering::Less => Opcode::TRUNC,
            std::cmp::Ordering::Greater if signed => Opcode::SEXT,
            std::cmp::Ordering::Greater => Opcode::ZEXT,
        };
        match self.const_bits(operand).and_then(|bits| super::fold_cast(opcode, from, ty, bits)) {
            Some(bits) => self.constant(ty, bits),
            None => self.value(opcode, &[operand], ty),
        }
    }

    /// The same bits as another type of the same size, pointers included.
    pub fn reinterpret(&mut self, ty: Type, operand: Value) -> Value {
        let from = self.ty(operand);
        if from == ty {
            operand
        } else if from.is_pointer() {
            let bits = self.ptrtoint(from.as_int(), operand);
            self.reinterpret(ty, bits)
        } else if ty.is_pointer() {
            let bits = self.reinterpret(ty.as_int(), operand);
            self.inttoptr(ty, bits)
        } else {
            self.bitcast(ty, operand)
        }
    }

    /// `lhs * rhs + addend`, rounded once.
    pub fn fma(&mut self, lhs: Value, rhs: Value, addend: Value) -> Value {
        self.value(Opcode::FMA, &[lhs, rhs, addend], self.ty(lhs))
    }

    /// Compares integers or pointers. Gives an `i1`, or for vectors a mask.
    pub fn icmp(&mut self, cc: IntCC, lhs: Value, rhs: Value) -> Value {
        self.value(with_immediate(Opcode::ICMP, cc), &[lhs, rhs], self.ty(lhs).condition())
    }

    /// [`Builder::icmp`] with a constant on the right, wrapped to the type of `lhs`.
    pub fn icmp_imm(&mut self, cc: IntCC, lhs: Value, rhs: i64) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.int(ty, rhs);
        self.icmp(cc, lhs, rhs)
    }

    /// Compares floats. Gives an `i1`, or for vectors a mask.
    pub fn fcmp(&mut self, cc: FloatCC, lhs: Value, rhs: Value) -> Value {
        self.value(with_immediate(Opcode::FCMP, cc), &[lhs, rhs], self.ty(lhs).condition())
    }

    /// Chooses lane by lane if `condition` is a mask. Poison in the value not chosen has no effect.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Opcode::SELECT, &[condition, if_true, if_false], self.ty(if_true))
    }

    /// `offset` counts bytes, and has the pointer's width.
    pub fn ptradd(&mut self, base: Value, offset: Value) -> Value {
        self.binary(Opcode::PTRADD, base, offset)
    }

    /// [`Builder::ptradd`] of a constant, or `base` itself for zero.
    pub fn ptradd_imm(&mut self, base: Value, offset: i64) -> Value {
        if offset == 0 {
            self.flags = Flags::NONE;
            return base;
        }
        let offset = self.offset(offset);
        self.ptradd(base, offset)
    }
}

/// Memory.
impl Builder<'_> {
    /// Undefined unless all the bytes are in one object, and as aligned as `access` says.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.value(with_access(Opcode::LOAD, access), &[address], ty)
    }

    /// Writes the [`Type::bytes`] of `value`. The address comes first, as in every access.
    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Inst {
        self.inst(with_access(Opcode::STORE, access), &[address, value], &[])
    }

    /// Copies `size` bytes between ranges that are disjoint or identical. The alignment holds for
    /// both.
    pub fn memcpy(
        &mut self,
        destination: Value,
        source: Value,
        size: Value,
        access: Access,
    ) -> Inst {
        self.inst(with_access(Opcode::MEMCPY, access), &[destination, source, size], &[])
    }

    /// Like [`Builder::memcpy`], but the ranges may overlap.
    pub fn memmove(
        &mut self,
        destination: Value,
        source: Value,
        size: Value,
        access: Access,
    ) -> Inst {
        self.inst(with_access(Opcode::MEMMOVE, access), &[destination, source, size], &[])
    }

    /// Writes `size` copies of `byte`, an `i8`.
    pub fn memset(&mut self, destination: Value, byte: Value, size: Value, access: Access) -> Inst {
        self.inst(with_access(Opcode::MEMSET, access), &[destination, byte, size], &[])
    }

    /// Stores `old op value` in one indivisible step, and gives `old`.
    pub fn atomic_rmw(
        &mut self,
        op: AtomicOp,
        address: Value,
        value: Value,
        access: Access,
    ) -> Value {
        let template = with_access(with_immediate(Opcode::ATOMIC_RMW, op), access);
        self.value(template, &[address, value], self.ty(value))
    }

    /// The old value, and whether it was `expected`.
    pub fn cmpxchg(
        &mut self,
        address: Value,
        expected: Value,
        replacement: Value,
        access: Access,
    ) -> (Value, Value) {
        let types = [self.ty(expected), Type::I1];
        self.pair(with_access(Opcode::CMPXCHG, access), &[address, expected, replacement], types)
    }

    /// Orders accesses between threads, as C's `atomic_thread_fence` does.
    pub fn fence(&mut self, ordering: Ordering) -> Inst {
        self.inst(with_access(Opcode::FENCE, Access { ordering, ..Access::default() }), &[], &[])
    }

    /// `locality` is 0 to 3, as for `__builtin_prefetch`.
    pub fn prefetch(&mut self, address: Value, for_write: bool, locality: u32) -> Inst {
        let number = locality | u32::from(for_write) << 2;
        self.inst(with_immediate(Opcode::PREFETCH, number), &[address], &[])
    }

    /// The address of `size` new bytes of stack, which last until the function returns or a
    /// `stack_restore` frees them.
    pub fn alloca(&mut self, size: Value, align: u32) -> Value {
        self.value(with_immediate(Opcode::ALLOCA, align), &[size], self.pointer)
    }

    /// As `__builtin_frame_address`: depth 0 is this function, and 1 its caller.
    pub fn frame_address(&mut self, depth: u32) -> Value {
        self.value(with_immediate(Opcode::FRAME_ADDRESS, depth), &[], self.pointer)
    }

    /// As `__builtin_return_address`: depth 0 is this function, and 1 its caller.
    pub fn return_address(&mut self, depth: u32) -> Value {
        self.value(with_immediate(Opcode::RETURN_ADDRESS, depth), &[], self.pointer)
    }

    /// Starts a new run of a scope; see [`AliasTag::scope`](super::AliasTag::scope).
    pub fn restrict_scope(&mut self, scope: u16) -> Inst {
        self.inst(with_immediate(Opcode::RESTRICT_SCOPE, u32::from(scope)), &[], &[])
    }

    /// Reads only the active lanes, and takes the others from `fallback`.
    pub fn masked_load(
        &mut self,
        address: Value,
        mask: Value,
        fallback: Value,
        access: Access,
    ) -> Value {
        let template = with_access(Opcode::MASKED_LOAD, access);
        self.value(template, &[address, mask, fallback], self.ty(fallback))
    }

    /// Writes only the active lanes. The memory under the others need not exist.
    pub fn masked_store(
        &mut self,
        address: Value,
        value: Value,
        mask: Value,
        access: Access,
    ) -> Inst {
        self.inst(with_access(Opcode::MASKED_STORE, access), &[address, value, mask], &[])
    }

    /// A load that may reach past its object, within pages that the program is certain to read. The
    /// excess lanes are arbitrary.
    pub fn speculative_load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.value(with_access(Opcode::SPECULATIVE_LOAD, access), &[address], ty)
    }

    /// The lanes, and the mask of those that were read.
    pub fn first_faulting_load(
        &mut self,
        ty: Type,
        address: Value,
        mask: Value,
        access: Access,
    ) -> (Value, Value) {
        let template = with_access(Opcode::FIRST_FAULTING_LOAD, access);
        self.pair(template, &[address, mask], [ty, self.ty(mask)])
    }

    /// Reads each active lane from an address of its own. The result has the type of the fallback.
    pub fn gather(&mut self, gather: super::operands::Gather) -> Value {
        let template = with_access(with_immediate(Opcode::GATHER, gather.scale), gather.access);
        let operands = [gather.base, gather.indices, gather.mask, gather.fallback];
        self.value(template, &operands, self.ty(gather.fallback))
    }

    /// Writes each active lane to an address of its own. Where two are equal, the later lane wins.
    pub fn scatter(&mut self, scatter: super::operands::Scatter) -> Inst {
        let template = with_access(with_immediate(Opcode::SCATTER, scatter.scale), scatter.access);
        self.inst(template, &[scatter.base, scatter.indices, scatter.value, scatter.mask], &[])
    }

    /// Writes the active lanes side by side from `address`, and nothing after them.
    pub fn compress_store(
        &mut self,
        address: Value,
        value: Value,
        mask: Value,
        access: Access,
    ) -> Inst {
        self.inst(with_access(Opcode::COMPRESS_STORE, access), &[address, value, mask], &[])
    }

    /// Reads consecutive elements into the active lanes, and takes the others from `fallback`.
    pub fn expand_load(
        &mut self,
        address: Value,
        mask: Value,
        fallback: Value,
        access: Access,
    ) -> Value {
        let template = with_access(Opcode::EXPAND_LOAD, access);
        self.value(template, &[address, mask, fallback], self.ty(fallback))
    }
}

/// Vectors.
impl Builder<'_> {
    /// The active lanes, moved to the front in order. The rest are arbitrary.
    pub fn compress(&mut self, vector: Value, mask: Value) -> Value {
        self.binary(Opcode::COMPRESS, vector, mask)
    }

    /// The front lanes, spread in order over the active ones. The rest are arbitrary.
    pub fn expand(&mut self, vector: Value, mask: Value) -> Value {
        self.binary(Opcode::EXPAND, vector, mask)
    }

    /// `step` is an integer of the index's width.
    pub fn index_update(&mut self, index: Value, mask: Value, step: Value) -> Value {
        self.value(Opcode::INDEX_UPDATE, &[index, mask, step], self.ty(index))
    }

    /// `lane` is a scalar integer of any width.
    pub fn extract_lane(&mut self, vector: Value, lane: Value) -> Value {
        self.value(Opcode::EXTRACT_LANE, &[vector, lane], self.ty(vector).lane())
    }

    /// `vector` with one lane replaced. `lane` is a scalar integer of any width.
    pub fn insert_lane(&mut self, vector: Value, lane: Value, value: Value) -> Value {
        self.value(Opcode::INSERT_LANE, &[vector, lane, value], self.ty(vector))
    }

    /// Indices count through `lhs` and then `rhs`; a negative one gives an arbitrary lane.
    pub fn shuffle(&mut self, lhs: Value, rhs: Value, indices: &[i32]) -> Value {
        let lanes = indices.len() as u32;
        let bits: Vec<u64> = indices.iter().map(|&index| index as u64).collect();
        let pattern = self.vector(Type::I32.by(lanes), &bits);
        self.value(Opcode::SHUFFLE, &[lhs, rhs, pattern], self.ty(lhs).by(lanes))
    }

    /// Cuts `vector` into vectors of type `ty`, and gives one. Part 0 holds the first lanes.
    pub fn extract_part(&mut self, ty: Type, vector: Value, part: u32) -> Value {
        self.value(with_immediate(Opcode::EXTRACT_PART, part), &[vector], ty)
    }

    /// Folds the lanes into a scalar with the binary opcode `op`, in any order.
    pub fn reduce(&mut self, op: Opcode, vector: Value) -> Value {
        self.value(with_immediate(Opcode::REDUCE, op), &[vector], self.ty(vector).lane())
    }
}

/// Calls and terminators.
impl Builder<'_> {
    /// `callee` is an address. The instruction has one result for each of the signature's.
    pub fn call(&mut self, callee: Value, signature: Signature, arguments: &[Value]) -> Inst {
        let results: SmallVec<[Type; 2]> = signature.results.iter().map(|r| r.ty).collect();
        let template = with_immediate(Opcode::CALL, self.add_signature(signature));
        let operands: SmallVec<[Value; 8]> = [callee].iter().chain(arguments).copied().collect();
        self.inst(template, &operands, &results)
    }

    /// Calls a runtime routine whose parameters and results need no extension.
    pub fn call_runtime(&mut self, name: &str, arguments: &[Value], results: &[Type]) -> Inst {
        let params: SmallVec<[Type; 4]> = arguments.iter().map(|&value| self.ty(value)).collect();
        let callee = self.runtime_address(name);
        self.call(callee, Signature::new(&params, results), arguments)
    }

    /// The next variadic argument, a scalar or vector.
    pub fn va_arg(&mut self, ty: Type, list: Value) -> Value {
        let signature = self.add_signature(Signature::new(&[ty], &[]));
        self.value(with_immediate(Opcode::VA_ARG, signature), &[list], ty)
    }

    /// Copies the next variadic argument, an aggregate, to `destination`.
    pub fn va_arg_aggregate(&mut self, param: Param, list: Value, destination: Value) -> Inst {
        let signature = Signature { params: vec![param].into(), ..Signature::default() };
        let template = with_immediate(Opcode::VA_ARG, self.add_signature(signature));
        self.inst(template, &[list, destination], &[])
    }

    /// [`InlineAsm`] says how `inputs` and `outputs` match the constraints.
    pub fn asm(&mut self, asm: InlineAsm, inputs: &[Value], outputs: &[Type]) -> Inst {
        let template = with_immediate(Opcode::ASM, self.add_asm(asm));
        self.inst(template, inputs, outputs)
    }

    /// Uses an operation from [`Function::declare_operation`]. Its types are not checked.
    pub fn custom(&mut self, operation: OperationRef, inputs: &[Value], results: &[Type]) -> Inst {
        self.inst(with_immediate(Opcode::CUSTOM, operation), inputs, results)
    }

    fn terminate<'a>(
        &mut self,
        opcode: Opcode,
        operands: &[Value],
        edges: impl IntoIterator<Item = (u64, Block, &'a [Value])>,
    ) -> Inst {
        let inst = self.inst(opcode.into(), operands, &[]);
        for (key, target, arguments) in edges {
            self.add_edge(inst, key, target, arguments);
        }
        inst
    }

    /// Ends the block, passing one argument for each parameter of `target`.
    pub fn jump(&mut self, target: Block, arguments: &[Value]) -> Inst {
        self.terminate(Opcode::JUMP, &[], [(0, target, arguments)])
    }

    /// A branch to blocks without parameters.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.branch_with(condition, (if_true, &[]), (if_false, &[]))
    }

    /// A branch on an `i1`, with the arguments for each target.
    pub fn branch_with(
        &mut self,
        condition: Value,
        if_true: (Block, &[Value]),
        if_false: (Block, &[Value]),
    ) -> Inst {
        let edges = [if_true, if_false].map(|(target, arguments)| (0, target, arguments));
        self.terminate(Opcode::BRANCH, &[condition], edges)
    }

    /// Goes to either block if `assumption` holds, and otherwise to `original`. Neither has
    /// parameters.
    pub fn guard(&mut self, assumption: Value, candidate: Block, original: Block) -> Inst {
        let edges = [candidate, original].map(|target| (0, target, &[][..]));
        self.terminate(Opcode::GUARD, &[assumption], edges)
    }

    /// A switch on at most 64 bits, to blocks without parameters. The cases must differ.
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(u64, Block)]) -> Inst {
        let width = self.ty(value).bits();
        let cases =
            cases.iter().map(|&(case, block)| (super::truncate(case.into(), width) as u64, block));
        let edges =
            [(0, default)].into_iter().chain(cases).map(|(key, block)| (key, block, &[][..]));
        self.terminate(Opcode::SWITCH, &[value], edges)
    }

    /// A computed goto, to blocks without parameters.
    pub fn indirect_jump(&mut self, address: Value, labels: &[(Symbol, Block)]) -> Inst {
        let edges = labels.iter().map(|&(label, block)| (label.index() as u64, block, &[][..]));
        self.terminate(Opcode::INDIRECT_JUMP, &[address], edges)
    }

    /// The `return` opcode.
    pub fn ret(&mut self, values: &[Value]) -> Inst {
        self.inst(Opcode::RETURN.into(), values, &[])
    }
}
