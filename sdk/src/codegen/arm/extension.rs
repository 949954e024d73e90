//! Which narrow integers need no extension, since their code leaves the rest of the register clear.

use crate::ir::{Function, Opcode, Type, Value, ValueDef};

/// Whether the code selected for `value` clears the rest of its register. `also` accepts the
/// operations, with their result types, that do so in one architecture only.
pub fn is_zero_extended(func: &Function, value: Value, also: fn(Opcode, Type) -> bool) -> bool {
    const DEPTH: u32 = 4;
    is_clear(func, value, also, DEPTH)
}

fn is_clear(func: &Function, value: Value, also: fn(Opcode, Type) -> bool, depth: u32) -> bool {
    use Opcode as O;
    const MAX_INCOMING: usize = 4;
    let is_clean = |value| depth > 0 && is_clear(func, value, also, depth - 1);
    match func.def(value) {
        ValueDef::Bits(_) => true,
        ValueDef::Param(block, _) => {
            block != func.entry()
                && func.incoming_count(block) <= MAX_INCOMING
                && func.incoming_values(value).all(|(_, argument)| is_clean(argument))
        }
        ValueDef::Result(inst, 0) => match func.opcode(inst) {
            O::LOAD | O::ZEXT | O::ICMP | O::FCMP | O::LSHR | O::MASK_ANY | O::MASK_ALL => true,
            O::AND if func.const_bits(func.operands(inst)[1]).is_some() => true,
            O::AND | O::OR | O::XOR if func.ty(value) == Type::I1 => {
                func.operands(inst).iter().all(|&operand| is_clean(operand))
            }
            opcode => also(opcode, func.ty(value)),
        },
        ValueDef::Result(inst, _) => func.opcode(inst).is_overflow_check(),
        _ => false,
    }
}
