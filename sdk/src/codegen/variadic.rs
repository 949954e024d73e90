//! Turns `va_start` and `va_arg` into ordinary loads, stores and branches.
//!
//! A variadic function gets the argument registers that it does not name as further parameters, and
//! saves them in its frame. One more parameter, an empty aggregate, marks its stack arguments.

use abi_stable::std_types::RNone;

use super::abi::{self, Convention, Part, extent};
use crate::ir::{Access, Builder, Function, Inst, Opcode, Param, Signature, Type, Value, View};

/// A convention's `va_list`.
pub trait Variadic: Convention {
    /// Whether the save area ends where the stack arguments start, so that one pointer walks both.
    /// The frame must then leave room for it: see [`pushed_bytes`].
    const SAVES_BELOW_STACK: bool = false;

    /// Once the named parameters are placed: the size of the save area, and the offset in it and the
    /// type of each argument register that is left, in order.
    fn unnamed_registers(&self) -> (u64, Vec<(i64, Type)>);

    /// Initializes a list, once the named parameters are placed.
    fn start(&self, b: &mut Builder, list: Value, save_area: Value, stack_area: Value);

    /// Steps over the next argument, and gives its address.
    fn next_address(&self, b: &mut Builder, list: Value, param: &Param) -> Value;
}

/// All of `lower-abi`: signatures, calls and variadic arguments.
pub fn lower_function(func: &mut Function, convention: &impl Variadic) {
    let rest = abi::lower_signatures(func, convention);
    let is_variadic_access =
        |inst: &Inst| matches!(func.opcode(*inst), Opcode::VA_START | Opcode::VA_ARG);
    let accesses: Vec<Inst> = func.all_insts().filter(is_variadic_access).collect();
    let mut areas = None;
    for inst in accesses {
        if let View::VaArg(next) = func.view(inst) {
            let (list, destination) = (next.list, next.destination.first().copied());
            let param = func.call_signature(next.signature).params[0].clone();
            let (size, align) = extent(&param);
            let (access, size_value) = (Access::aligned(align.min(8)), func.offset(size as i64));
            let address =
                (size > 0).then(|| convention.next_address(&mut func.before(inst), list, &param));
            match (address, destination) {
                (Some(address), Some(destination)) => {
                    _ = func.before(inst).memcpy(destination, address, size_value, access)
                }
                (Some(address), None) => {
                    let value = func.before(inst).load(param.ty, address, access);
                    func.replace_uses(func.result(inst), value);
                }
                (None, _) => {}
            }
        } else {
            let (list, (save_area, stack_area)) =
                (func.operands(inst)[0], *areas.get_or_insert_with(|| save_unnamed(func, &rest)));
            rest.start(&mut func.before(inst), list, save_area, stack_area);
        }
        func.remove_inst(inst);
    }
}

/// Returns the address of the save area, and that of the unnamed arguments on the stack.
fn save_unnamed<V: Variadic>(func: &mut Function, rest: &V) -> (Value, Value) {
    let (entry, pointer, (size, registers)) =
        (func.entry(), func.pointer_type(), rest.unnamed_registers());
    let mut b = func.at_start(entry);
    b.signature.params.extend(registers.iter().map(|&(_, ty)| Param::new(ty)));
    let values: Vec<Value> = registers.iter().map(|&(_, ty)| b.add_param(entry, ty)).collect();
    let place = if V::SAVES_BELOW_STACK { size as u32 } else { 0 };
    b.signature.params.push(Param { place, ..abi::stack_param(pointer, 0, pointer.bytes()) });
    b.signature.fixed = RNone;
    let stack_area = b.add_param(entry, pointer);
    let save_area = if V::SAVES_BELOW_STACK {
        b.ptradd_imm(stack_area, -(size as i64))
    } else {
        let slot = b.add_slot(size, 16);
        b.slot_address(slot)
    };
    for (&(offset, _), value) in registers.iter().zip(values) {
        store_field(&mut b, save_area, offset, value);
    }
    (save_area, stack_area)
}

/// How many bytes a function with this lowered signature saves just below its stack arguments.
pub fn pushed_bytes(signature: &Signature) -> u32 {
    signature.params.last().filter(|last| last.aggregate.is_some()).map_or(0, |last| last.place)
}

/// Loads what is `field` bytes into a `va_list`.
pub fn load_field(b: &mut Builder, list: Value, field: i64, ty: Type) -> Value {
    let place = b.ptradd_imm(list, field);
    b.load(ty, place, Access::aligned(ty.bytes()))
}

/// Stores `value` at `field` bytes into a `va_list` or a save area.
pub fn store_field(b: &mut Builder, list: Value, field: i64, value: Value) {
    let (place, align) = (b.ptradd_imm(list, field), b.ty(value).bytes());
    b.store(place, value, Access::aligned(align));
}

/// Steps the list's pointer at `field` over an argument on the stack, and gives that argument's address.
pub fn next_on_stack(b: &mut Builder, list: Value, field: i64, size: u64, align: u32) -> Value {
    let pointer = b.pointer_type();
    let mut address = load_field(b, list, field, pointer);
    if align > pointer.bytes() {
        let bits = b.ptrtoint(pointer.as_int(), address);
        let negated = b.neg(bits);
        let padding = b.binary_imm(Opcode::AND, negated, i64::from(align) - 1);
        address = b.ptradd(address, padding);
    }
    let next = b.ptradd_imm(address, size.next_multiple_of(pointer.bytes().into()) as i64);
    store_field(b, list, field, next);
    address
}

/// The address of a new copy of an aggregate whose parts were saved at `places`.
pub fn gather_parts(b: &mut Builder, param: &Param, parts: &[Part], places: &[Value]) -> Value {
    let values: Vec<Value> = parts
        .iter()
        .zip(places)
        .map(|(part, &place)| b.load(part.ty, place, Access::aligned(8)))
        .collect();
    abi::join(b, param, parts, &values)
}

/// The value that one of two pieces of code computes. The builder, which must be before an
/// instruction, ends up before that instruction again.
pub fn choose(
    b: &mut Builder,
    condition: Value,
    if_true: impl FnOnce(&mut Builder) -> Value,
    if_false: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    // A marker shows where to split the block.
    let (head, marker) = (b.block(), b.inst(Opcode::FENCE.into(), &[], &[]));
    let (join, location) = (b.split_block(marker), b.location(marker));
    let arms = [b.add_block_before(join), b.add_block_before(join)];
    b.at_end(head).located(location).branch(condition, arms[0], arms[1]);
    let values = [
        if_true(b.at_end(arms[0]).located(location)),
        if_false(b.at_end(arms[1]).located(location)),
    ];
    for (arm, value) in arms.into_iter().zip(values) {
        b.at_end(arm).jump(join, &[value]);
    }
    b.remove_inst(marker);
    b.switch_to_start(join);
    let ty = b.ty(values[0]);
    b.add_param(join, ty)
}
