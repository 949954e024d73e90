//! The builtins that stand for one vector operation of the IR, and on which intrinsics are written.

use crate::ast::{ExprId, Intrinsic};
use crate::diagnostics::Result;
use crate::parse::{Arguments, Parser};
use crate::source::Loc;
use crate::types::Type;
use passel_sdk::ir::{Immediate, Opcode};

#[derive(Clone, Copy)]
pub struct Lanes {
    /// The operation on signed, unsigned and floating-point lanes, where there is one.
    opcodes: [Option<Opcode>; 3],
    /// The result, then the operands: `v` the vector, `l` one of its lanes, `k` a mask as bits,
    /// `p` a pointer, `i` a vector of indices, `s` their scale, and `-` nothing.
    shape: &'static str,
}

/// `name` follows `__builtin_`.
pub fn find(name: &str) -> Option<Lanes> {
    use Opcode as O;
    let any = |opcode| [Some(opcode); 3];
    let (opcodes, shape) = match name {
        "elementwise_min" => ([O::SMIN, O::UMIN, O::FMIN].map(Some), "vvv"),
        "elementwise_max" => ([O::SMAX, O::UMAX, O::FMAX].map(Some), "vvv"),
        "elementwise_add_sat" => ([Some(O::SADD_SAT), Some(O::UADD_SAT), None], "vvv"),
        "elementwise_sub_sat" => ([Some(O::SSUB_SAT), Some(O::USUB_SAT), None], "vvv"),
        "elementwise_abs" => ([Some(O::ABS), None, Some(O::FABS)], "vv"),
        "elementwise_fma" => ([None, None, Some(O::FMA)], "vvvv"),
        "reduce_add" => ([O::ADD, O::ADD, O::FADD].map(Some), "lv"),
        "reduce_mul" => ([O::MUL, O::MUL, O::FMUL].map(Some), "lv"),
        "reduce_min" => ([O::SMIN, O::UMIN, O::FMIN].map(Some), "lv"),
        "reduce_max" => ([O::SMAX, O::UMAX, O::FMAX].map(Some), "lv"),
        "reduce_and" => ([Some(O::AND), Some(O::AND), None], "lv"),
        "reduce_or" => ([Some(O::OR), Some(O::OR), None], "lv"),
        "reduce_xor" => ([Some(O::XOR), Some(O::XOR), None], "lv"),
        "lanes_signs" => (any(O::MASK_BITS), "kv"),
        "lanes_select" => (any(O::SELECT), "vkvv"),
        "lanes_load" => (any(O::MASKED_LOAD), "vpkv"),
        "lanes_expand_load" => (any(O::EXPAND_LOAD), "vpkv"),
        "lanes_store" => (any(O::MASKED_STORE), "-pvk"),
        "lanes_compress_store" => (any(O::COMPRESS_STORE), "-pvk"),
        "lanes_gather" => (any(O::GATHER), "vpikvs"),
        "lanes_scatter" => (any(O::SCATTER), "-pivks"),
        _ => return None,
    };
    Some(Lanes { opcodes, shape })
}

impl Parser<'_> {
    pub(super) fn lanes_builtin(&mut self, builtin: Lanes, name: &str, loc: Loc) -> Result<ExprId> {
        let (arguments, (result, letters)) = (self.arguments()?, builtin.shape.split_at(1));
        self.require_arguments(name, &arguments, letters.len(), false, loc)?;
        let types = &self.unit.types;
        let data = types.plain(self.ty(arguments[letters.find('v').expect("each has a vector")]));
        let (lane, format) = (types.lane(data), types.ir(data));
        let suits = |(letter, &argument): (u8, &ExprId)| {
            let ty = types.plain(self.ty(argument));
            match letter {
                b'v' => ty == data,
                b'p' => types.is_pointer(ty),
                b'i' => types.is_integer(types.lane(ty)) && types.ir(ty).same_shape(format),
                _ => types.is_integer(ty),
            }
        };
        // Those that work lane by lane also take scalars.
        let is_elementwise = builtin.shape.bytes().all(|letter| letter == b'v');
        let has_lanes = format.is_vector()
            && !types.has_wide_lanes(data)
            && (format.lanes() <= 64 || !builtin.shape.contains('k'));
        let kind = if types.is_float(lane) { 2 } else { usize::from(!types.is_signed(lane)) };
        let is_valid = types.real(lane).is_some()
            && !types.is_bit_int(lane)
            && (has_lanes || is_elementwise && !format.is_vector())
            && letters.bytes().zip(&arguments).all(suits);
        let Some(opcode) = builtin.opcodes[kind].filter(|_| is_valid) else {
            return self.error(loc, format!("'{name}' cannot take arguments of these types"));
        };
        let (mut operands, mut scale) = (Arguments::new(), 0);
        for (letter, &argument) in letters.bytes().zip(&arguments) {
            match letter {
                b'k' => operands.push(self.convert(argument, Type::ULONG_LONG)),
                b's' => scale = self.bounded_constant(argument, 8)?,
                _ => operands.push(argument),
            }
        }
        let (intrinsic, ty) = match result {
            "l" => (Intrinsic::Lanes(Opcode::REDUCE, opcode.encode()), lane),
            "k" => (Intrinsic::Lanes(opcode, 0), Type::ULONG_LONG),
            _ => (Intrinsic::Lanes(opcode, scale), if result == "v" { data } else { Type::VOID }),
        };
        Ok(self.intrinsic(intrinsic, &operands, ty, loc))
    }
}
