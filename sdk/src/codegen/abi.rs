//! Calling conventions: rewriting signatures into what registers can hold, and placing arguments.
//!
//! ```text
//! before                                   after
//! call @f(p: aggregate {i64, f64})         a = load i64, p
//!                                          b = load f64, p + 8
//!                                          call @f(a, b)
//! ```
//!
//! Afterwards, a parameter that is still an aggregate is copied to the stack by the caller.

use abi_stable::std_types::{RNone, RSome};
use smallvec::SmallVec;

use crate::ir::{
    Access, Aggregate, Builder, Flags, Function, Inst, Opcode, Param, ParamFlags, Signature, Type,
    Value, View,
};
use crate::mir::Reg;

/// How one parameter or result travels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As it is: a scalar or a vector.
    Direct,
    /// In these pieces, each a parameter or result of its own. An empty type has none.
    Parts(SmallVec<[Part; 2]>),
    /// A parameter is copied to the stack. A result is written through a hidden pointer.
    Memory,
    /// An aggregate parameter starts in these pieces, and the rest is copied to the stack. The
    /// callee puts the two together in a copy of its own.
    Split(SmallVec<[Part; 2]>),
    /// A parameter is copied by the caller, who passes the copy's address.
    Reference,
}

/// The bytes of a value from `offset` on, held as a `ty`, which may reach past the value's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub offset: u32,
    pub ty: Type,
}

/// A target's rules for one signature. The result is classified first, then each parameter in order.
pub trait Convention: Clone {
    /// Whether a function returns the hidden pointer through which it wrote its result.
    const RETURNS_RESULT_POINTER: bool;

    /// Sees the whole signature before its parts.
    fn begin(&mut self, _: &Signature) {}

    /// Sees a rewritten signature, in which it may record a [`Param::place`] for each parameter.
    fn finish(&mut self, _: &mut Signature) {}

    fn result(&mut self, result: &Param) -> Passing;

    /// `is_named` is false for what matches a `...`.
    fn parameter(&mut self, param: &Param, is_named: bool) -> Passing;

    /// The alignment of a parameter's copy on the stack.
    fn stack_alignment(param: &Param) -> u32 {
        extent(param).1
    }

    /// The registers that the last parameter passed over. Each gets an unused parameter of this type.
    fn take_padding(&mut self) -> SmallVec<[Type; 2]> {
        SmallVec::new()
    }
}

/// Whether a value of this type is passed in a vector register.
pub fn is_vector_class(ty: Type) -> bool {
    ty.is_float() || ty.is_vector()
}

/// The size and alignment of what a parameter stands for.
pub fn extent(param: &Param) -> (u64, u32) {
    match &param.aggregate {
        RSome(aggregate) => (aggregate.size, aggregate.align.max(1)),
        RNone => {
            (param.ty.bytes().next_power_of_two().into(), param.ty.bytes().next_power_of_two())
        }
    }
}

/// A parameter of this many bytes on the stack.
pub fn stack_param(pointer: Type, size: u64, align: u32) -> Param {
    Param {
        aggregate: RSome(Aggregate { size, align, member_align: align, ..Aggregate::default() }),
        ..Param::new(pointer)
    }
}

/// What becomes of one signature.
struct Plan {
    old: Signature,
    new: Signature,
    result: Passing,
    /// One for each old parameter, except the pointer to an aggregate result.
    params: Vec<Passing>,
    /// For each of those, the unused parameters before it.
    paddings: Vec<SmallVec<[Type; 2]>>,
}

impl Plan {
    /// `None` if the signature stays as it is.
    fn new<C: Convention>(old: &Signature, convention: &mut C, pointer: Type) -> Option<Plan> {
        convention.begin(old);
        let result =
            Plan::result_of(old).map_or(Passing::Direct, |result| convention.result(result));
        let skipped = usize::from(Plan::has_result_pointer(old));
        let fixed = old.fixed.map_or(usize::MAX, |fixed| fixed as usize);
        let listed = || old.params.iter().enumerate().skip(skipped);
        let (params, paddings): (SmallVec<[Passing; 8]>, SmallVec<[_; 8]>) = listed()
            .map(|(at, param)| (convention.parameter(param, at < fixed), convention.take_padding()))
            .unzip();
        if result == Passing::Direct && params.iter().all(|passing| *passing == Passing::Direct) {
            return None;
        }

        let mut new = Signature { interface: old.interface, ..Signature::default() };
        match &result {
            Passing::Direct => new.results = old.results.clone(),
            Passing::Parts(parts) => {
                new.results.extend(parts.iter().map(|part| Param::new(part.ty)))
            }
            Passing::Memory | Passing::Split(_) | Passing::Reference => {
                new.params.push(Param { flags: ParamFlags::RESULT, ..Param::new(pointer) });
                new.results.extend(C::RETURNS_RESULT_POINTER.then(|| Param::new(pointer)));
            }
        }
        let mut named = new.params.len();
        for (((at, param), passing), padding) in listed().zip(&params).zip(&paddings) {
            new.params.extend(padding.iter().copied().map(Param::new));
            let (size, align) = (extent(param).0, C::stack_alignment(param));
            match passing {
                Passing::Direct => new.params.push(param.clone()),
                Passing::Parts(parts) => {
                    new.params.extend(parts.iter().map(|part| Param::new(part.ty)))
                }
                Passing::Memory => new.params.push(stack_param(pointer, size, align)),
                Passing::Split(parts) => {
                    new.params.extend(parts.iter().map(|part| Param::new(part.ty)));
                    new.params.push(stack_param(pointer, size - u64::from(end_of(parts)), align));
                }
                Passing::Reference => new.params.push(Param::new(pointer)),
            }
            if at < fixed {
                named = new.params.len();
            }
        }
        new.fixed = old.fixed.map(|_| named as u32);
        convention.finish(&mut new);
        Some(Plan {
            old: old.clone(),
            new,
            result,
            params: params.into_vec(),
            paddings: paddings.into_vec(),
        })
    }

    fn has_result_pointer(signature: &Signature) -> bool {
        signature.params.first().is_some_and(|param| {
            param.flags.contains(ParamFlags::RESULT) && param.aggregate.is_some()
        })
    }

    fn result_of(signature: &Signature) -> Option<&Param> {
        if Plan::has_result_pointer(signature) {
            signature.params.first()
        } else {
            signature.results.first()
        }
    }

    /// Pairs each old parameter, other than the result pointer, with its passing and one of `values`.
    fn each<'a>(
        &'a self,
        values: &'a [Value],
    ) -> impl Iterator<Item = (&'a Param, &'a Passing, Value)> {
        let skipped = usize::from(Plan::has_result_pointer(&self.old));
        let params = self.old.params.iter().zip(values).skip(skipped);
        params.zip(&self.params).map(|((param, &value), passing)| (param, passing, value))
    }
}

/// Rewrites the function's own signature and all its calls. Returns the convention's state after
/// the function's own parameters, which a variadic function needs.
pub fn lower_signatures<C: Convention>(func: &mut Function, convention: &C) -> C {
    let pointer = func.pointer_type();
    let calls: Vec<Inst> =
        func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::CALL).collect();
    for inst in calls {
        let View::Call(call) = func.view(inst) else { continue };
        if let Some(plan) =
            Plan::new(func.call_signature(call.signature), &mut convention.clone(), pointer)
        {
            let (callee, arguments) = (call.callee, call.arguments.to_vec());
            lower_call(func, inst, callee, &arguments, plan);
        }
    }
    let mut own = convention.clone();
    if let Some(plan) = Plan::new(&func.signature, &mut own, pointer) {
        lower_definition(func, plan);
    }
    own
}

fn lower_call(func: &mut Function, inst: Inst, callee: Value, arguments: &[Value], plan: Plan) {
    let flags = func.flags(inst);
    let mut b = func.before(inst);
    let result = Plan::result_of(&plan.old);
    let mut destination = Plan::has_result_pointer(&plan.old).then(|| arguments[0]);
    let mut new_arguments = Vec::new();
    if let (Passing::Memory | Passing::Reference, Some(result)) = (&plan.result, result) {
        new_arguments.push(*destination.get_or_insert_with(|| temporary(&mut b, result)));
    }
    for ((param, passing, value), padding) in plan.each(arguments).zip(&plan.paddings) {
        new_arguments.extend(padding.iter().map(|&ty| b.undef(ty)));
        match passing {
            Passing::Direct => new_arguments.push(value),
            Passing::Parts(parts) => new_arguments.extend(split(&mut b, param, parts, value)),
            Passing::Memory => new_arguments.push(in_memory(&mut b, param, value)),
            Passing::Split(parts) => {
                new_arguments.extend(split(&mut b, param, parts, value));
                new_arguments.push(b.ptradd_imm(value, end_of(parts).into()));
            }
            Passing::Reference => {
                let copy = temporary(&mut b, param);
                write(&mut b, param, copy, value);
                new_arguments.push(copy);
            }
        }
    }
    // The call may now read and write temporaries, which none of these flags allows for.
    let is_in_registers =
        |passing: &Passing| matches!(passing, Passing::Direct | Passing::Parts(_));
    let keeps_flags = plan.params.iter().chain([&plan.result]).all(is_in_registers);
    let call = b.flagged(if keeps_flags { flags } else { Flags::NONE }).call(
        callee,
        plan.new.clone(),
        &new_arguments,
    );

    let returned: SmallVec<[Value; 2]> = b.results(call).collect();
    let replacements: SmallVec<[Value; 2]> = match (&plan.result, result, destination) {
        (Passing::Parts(parts), Some(result), Some(destination)) => {
            let (size, align) = extent(result);
            for (part, &value) in parts.iter().zip(&returned) {
                store_part(&mut b, destination, *part, value, size, align);
            }
            SmallVec::new()
        }
        (Passing::Parts(parts), Some(result), None) => {
            [join(&mut b, result, parts, &returned)][..].into()
        }
        (_, Some(result), Some(destination)) => {
            [from_memory(&mut b, result, destination)][..].into()
        }
        _ => returned,
    };
    for (old, new) in func.results(inst).zip(replacements) {
        func.replace_uses(old, new);
    }
    func.remove_inst(inst);
}

fn lower_definition(func: &mut Function, plan: Plan) {
    let entry = func.entry();
    let old_params = func.params(entry).to_vec();
    let new_params: Vec<Value> =
        plan.new.params.iter().map(|param| func.add_param(entry, param.ty)).collect();
    let exits: Vec<Inst> = func.blocks().map(|block| func.terminator(block)).collect();
    let mut incoming = new_params.as_slice();
    let mut take =
        |count: usize| incoming.split_off(..count).expect("the plan counted the parameters");
    let mut b = func.at_start(entry);

    let result = Plan::result_of(&plan.old);
    let is_aggregate = Plan::has_result_pointer(&plan.old);
    let destination = match (&plan.result, result) {
        (Passing::Memory | Passing::Reference, _) => Some(take(1)[0]),
        (_, Some(result)) if is_aggregate => Some(temporary(&mut b, result)),
        _ => None,
    };
    if let Some(destination) = destination.filter(|_| is_aggregate) {
        b.replace_uses(old_params[0], destination);
    }
    for ((param, passing, old), padding) in plan.each(&old_params).zip(&plan.paddings) {
        take(padding.len());
        let new = match passing {
            Passing::Direct => take(1)[0],
            Passing::Parts(parts) => join(&mut b, param, parts, take(parts.len())),
            Passing::Split(parts) => {
                let (whole, offset) =
                    (join(&mut b, param, parts, take(parts.len())), end_of(parts));
                let rest = b.offset(extent(param).0 as i64 - i64::from(offset));
                let destination = b.ptradd_imm(whole, offset.into());
                b.memcpy(destination, take(1)[0], rest, Access::default());
                whole
            }
            Passing::Memory | Passing::Reference => from_memory(&mut b, param, take(1)[0]),
        };
        b.replace_uses(old, new);
    }

    for exit in exits {
        let (View::Return(returned), Some(result)) = (func.view(exit), result) else { continue };
        let Some(value) =
            (if is_aggregate { destination } else { returned.values.first().copied() })
        else {
            continue;
        };
        let mut b = func.before(exit);
        let values = match (&plan.result, destination) {
            (Passing::Parts(parts), _) => split(&mut b, result, parts, value),
            (Passing::Memory | Passing::Reference, Some(destination)) => {
                if !is_aggregate {
                    write(&mut b, result, destination, value);
                }
                plan.new.results.iter().map(|_| destination).collect()
            }
            _ => continue,
        };
        func.rewrite(exit, Opcode::RETURN, &values);
    }
    // What was the caller's memory is now in this frame, so a call that gets its address must return here.
    if is_aggregate || plan.old.params.iter().any(|param| param.aggregate.is_some()) {
        for inst in func
            .all_insts()
            .filter(|&inst| func.flags(inst).contains(Flags::TAIL))
            .collect::<Vec<_>>()
        {
            func.drop_flags(inst, Flags::TAIL);
        }
    }
    func.retain_params(entry, |_, param| {
        param >= new_params.first().copied().unwrap_or(Value::NONE)
    });
    func.signature = plan.new;
    func.touch();
}

fn end_of(parts: &[Part]) -> u32 {
    parts.last().map_or(0, |part| part.offset + part.ty.bytes())
}

/// The address of new memory for what `param` stands for.
fn temporary(b: &mut Builder, param: &Param) -> Value {
    let (size, align) = extent(param);
    let slot = b.add_slot(size, align);
    b.slot_address(slot)
}

/// Copies `value`, which is an address if `param` is an aggregate, to `destination`.
pub fn write(b: &mut Builder, param: &Param, destination: Value, value: Value) {
    let (size, align) = extent(param);
    if param.aggregate.is_some() {
        let size = b.offset(size as i64);
        b.memcpy(destination, value, size, Access::aligned(align));
    } else {
        b.store(destination, value, Access::aligned(align));
    }
}

fn in_memory(b: &mut Builder, param: &Param, value: Value) -> Value {
    if param.aggregate.is_some() {
        return value;
    }
    let address = temporary(b, param);
    write(b, param, address, value);
    address
}

/// The value of a parameter that is at `address`: for an aggregate, that address.
pub fn from_memory(b: &mut Builder, param: &Param, address: Value) -> Value {
    if param.aggregate.is_some() {
        address
    } else {
        b.load(param.ty, address, Access::aligned(extent(param).1.min(16)))
    }
}

fn is_integer(param: &Param) -> bool {
    param.aggregate.is_none() && param.ty.is_int() && !param.ty.is_vector()
}

fn split(b: &mut Builder, param: &Param, parts: &[Part], value: Value) -> SmallVec<[Value; 2]> {
    if is_integer(param) {
        let piece = |part: &Part| {
            let shifted = if part.offset == 0 {
                value
            } else {
                b.binary_imm(Opcode::LSHR, value, (part.offset * 8).into())
            };
            b.resize(part.ty, shifted, false)
        };
        return parts.iter().map(piece).collect();
    }
    let (size, align) = extent(param);
    let address = in_memory(b, param, value);
    parts.iter().map(|&part| load_part(b, address, part, size, align)).collect()
}

/// The value of a parameter whose parts are `values`: for an aggregate, the address of a new copy.
pub fn join(b: &mut Builder, param: &Param, parts: &[Part], values: &[Value]) -> Value {
    if is_integer(param) {
        let pieces = parts.iter().zip(values).map(|(part, &value)| (part.offset, value));
        return concatenate(b, param.ty, pieces.collect());
    }
    let (size, align) = extent(param);
    let padded =
        parts.iter().map(|part| u64::from(part.offset + part.ty.bytes())).fold(size, u64::max);
    let slot = b.add_slot(padded, align);
    let address = b.slot_address(slot);
    for (&part, &value) in parts.iter().zip(values) {
        store_part(b, address, part, value, padded, align);
    }
    from_memory(b, param, address)
}

/// The integer of type `ty` that has each of `pieces` at its byte offset.
fn concatenate(b: &mut Builder, ty: Type, pieces: SmallVec<[(u32, Value); 4]>) -> Value {
    let mut whole = None;
    for (offset, piece) in pieces {
        let wide = b.resize(ty, piece, false);
        let placed =
            if offset == 0 { wide } else { b.binary_imm(Opcode::SHL, wide, (offset * 8).into()) };
        whole = Some(whole.map_or(placed, |whole| b.or(whole, placed)));
    }
    whole.unwrap_or_else(|| b.zero(ty))
}

/// The integer accesses, by offset, that cover exactly `bytes` bytes, which are fewer than 16.
fn exact_cover(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    [8, 4, 2, 1]
        .into_iter()
        .filter(move |size| bytes & size != 0)
        .map(move |size| (bytes & !(2 * size - 1), Type::int(size * 8)))
}

/// Loads a part of an object of `size` bytes, without reading past its end.
fn load_part(b: &mut Builder, address: Value, part: Part, size: u64, align: u32) -> Value {
    let mut load = |offset: u32, ty: Type| {
        let place = b.ptradd_imm(address, offset.into());
        b.load(ty, place, Access::aligned(align).at_offset(offset.into()))
    };
    let available = size as u32 - part.offset;
    if part.ty.bytes() <= available {
        return load(part.offset, part.ty);
    }
    let pieces = exact_cover(available)
        .map(|(offset, ty)| (offset, load(part.offset + offset, ty)))
        .collect();
    let bits = concatenate(b, Type::int(part.ty.bits()), pieces);
    b.reinterpret(part.ty, bits)
}

/// Stores a part of an object of `size` bytes, without writing past its end.
fn store_part(b: &mut Builder, address: Value, part: Part, value: Value, size: u64, align: u32) {
    let store = |b: &mut Builder, offset: u32, value: Value| {
        let place = b.ptradd_imm(address, offset.into());
        b.store(place, value, Access::aligned(align).at_offset(offset.into()));
    };
    let available = size as u32 - part.offset;
    if part.ty.bytes() <= available {
        return store(b, part.offset, value);
    }
    let bits = b.reinterpret(Type::int(part.ty.bits()), value);
    for (offset, ty) in exact_cover(available) {
        let shifted =
            if offset == 0 { bits } else { b.binary_imm(Opcode::LSHR, bits, (offset * 8).into()) };
        let piece = b.trunc(ty, shifted);
        store(b, part.offset + offset, piece);
    }
}

/// Where a lowered argument or result is at a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Reg(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

/// Hands out argument registers in order, and then the stack.
#[derive(Clone, Debug)]
pub struct Assigner {
    /// The integer registers and the vector registers that are left.
    pub integer: &'static [Reg],
    pub vector: &'static [Reg],
    /// Every stack argument takes a multiple of this many bytes.
    pub word: u32,
    pub stack_bytes: u32,
    pub stack_align: u32,
}

impl Assigner {
    pub const fn new(integer: &'static [Reg], vector: &'static [Reg], word: u32) -> Self {
        Self { integer, vector, word, stack_bytes: 0, stack_align: word }
    }

    pub fn integer(&mut self, param: &Param) -> Place {
        self.integer.split_off_first().copied().map_or_else(|| self.stack(param), Place::Reg)
    }

    pub fn vector(&mut self, param: &Param) -> Place {
        self.vector.split_off_first().copied().map_or_else(|| self.stack(param), Place::Reg)
    }

    pub fn stack(&mut self, param: &Param) -> Place {
        let (size, align) = extent(param);
        let offset = self.stack_bytes.next_multiple_of(align.max(self.word));
        self.stack_bytes = offset + (size as u32).next_multiple_of(self.word);
        self.stack_align = self.stack_align.max(align);
        Place::Stack(offset)
    }
}
