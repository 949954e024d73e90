//! Scalar values that sit side by side in one vector.

use crate::Rejection;
use passel_sdk::ir::{Attributes, Declarations, Flags, Function, Inst, Template, Type, Value};
use smallvec::SmallVec;

/// Values of one type and one iteration, in the order of their lanes.
pub type Bundle = SmallVec<[Value; 2]>;

/// If the values are computed alike: the instruction of the first, and the bundle of each operand.
pub fn alike(func: &Function, values: &[Value]) -> Option<(Inst, SmallVec<[Bundle; 3]>)> {
    let insts: SmallVec<[Inst; 4]> =
        values.iter().map(|&value| func.def_inst(value)).collect::<Option<_>>()?;
    let shape = |inst: Inst| {
        let types: SmallVec<[Type; 3]> =
            func.operands(inst).iter().map(|&operand| func.ty(operand)).collect();
        (func.opcode(inst), func.template(inst).immediate, types)
    };
    let column =
        |position: usize| insts.iter().map(|&inst| func.operands(inst)[position]).collect();
    let is_alike = func.opcode(insts[0]).is_lanewise()
        && insts.iter().all(|&inst| shape(inst) == shape(insts[0]));
    is_alike.then(|| (insts[0], (0..func.operands(insts[0]).len()).map(column).collect()))
}

/// The vector form of `inst`, which computes the first of the alike `values`.
pub fn lanewise_template(func: &Function, inst: Inst, values: &[Value]) -> Template {
    let common = values.iter().fold(func.flags(inst), |flags, &value| flags & func.flags_of(value));
    // A lane that the scalar code would not have reached must not be poison.
    Template { flags: common.without(Flags::POISONING | Flags::NONZERO), ..func.template(inst) }
}

/// The type of a lane that holds a `ty`.
pub fn lane_of(ty: Type) -> Result<Type, Rejection> {
    match ty {
        _ if ty.is_vector() || ty.bits() > 64 || ty == Type::F16 => Err(Rejection::Type(ty)),
        _ if ty.is_pointer() => Ok(ty.as_int()),
        _ => Ok(ty),
    }
}

/// The name of the function that `inst` calls, if it has vector forms and all its types agree.
pub fn vector_callee<'d>(
    declarations: &'d Declarations,
    func: &Function,
    inst: Inst,
) -> Option<&'d str> {
    let (callee, result) = (&declarations[func.callee(inst)?], func.results(inst).next()?);
    let is_alike =
        func.operands(inst)[1..].iter().all(|&argument| func.ty(argument) == func.ty(result));
    (callee.has(Attributes::SIMD) && func.flags(inst).contains(Flags::CONST) && is_alike)
        .then_some(&callee.name)
}
