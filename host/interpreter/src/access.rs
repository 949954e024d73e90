//! The opcodes that read and write memory.

use passel_sdk::ir::{
    Access, AtomicOp, Immediate, Opcode, Template, Type, fold_binary, sign_extend, truncate,
};

use crate::behaviour::{Event, Observed};
use crate::machine::{Machine, Stop};
use crate::memory::Touch;
use crate::value::{Lane, Lanes, from_bytes, ones, to_bytes};

/// The largest block that is copied or filled.
const LARGEST_BLOCK: u64 = 1 << 16;

impl Machine<'_, '_> {
    /// Runs a memory instruction whose operands have `types`, and whose first result has type `to`.
    pub fn access(
        &mut self,
        op: Template,
        types: &[Type],
        to: Type,
        inputs: &[Lanes],
    ) -> Result<Vec<Lanes>, Stop> {
        use Opcode as O;
        let access = op.access;
        if op.opcode == O::FENCE {
            return Ok(Vec::new());
        }
        if matches!(op.opcode, O::MEMCPY | O::MEMMOVE | O::MEMSET) {
            let (destination, size) = (inputs[0][0], inputs[2][0]);
            return self
                .block(op.opcode, destination, inputs[1][0], size, access)
                .map(|()| Vec::new());
        }
        let pointer = inputs[0][0];
        let one = |lane| Lanes::from([lane]);
        Ok(match op.opcode {
            O::LOAD | O::SPECULATIVE_LOAD => {
                let touch = if op.opcode == O::LOAD { Touch::Read } else { Touch::Speculate };
                vec![self.load(pointer, to, access, touch)?]
            }
            O::STORE => self.store(pointer, &inputs[1], types[1], access).map(|()| Vec::new())?,
            O::ATOMIC_RMW => {
                let (old, value) = (self.load(pointer, to, access, Touch::Read)?[0], inputs[1][0]);
                let fold =
                    |opcode| fold_binary(opcode, to, old.bits, value.bits).unwrap_or_default();
                let bits = match AtomicOp::decode(op.immediate) {
                    AtomicOp::Exchange => value.bits,
                    AtomicOp::Add => fold(O::ADD),
                    AtomicOp::Sub => fold(O::SUB),
                    AtomicOp::And => fold(O::AND),
                    AtomicOp::Or => fold(O::OR),
                    AtomicOp::Xor => fold(O::XOR),
                    AtomicOp::Nand => fold(O::AND) ^ ones(to.bits()),
                };
                self.store(
                    pointer,
                    &[Lane::new(bits).doubting(&[old, value], to.bits())],
                    to,
                    access,
                )?;
                vec![one(old)]
            }
            O::CMPXCHG => {
                let old = self.load(pointer, to, access, Touch::Read)?[0];
                let equal = Lane::truth(old.bits == inputs[1][0].bits, Type::I1)
                    .doubting(&[old, inputs[1][0]], 1);
                if self.decide(equal, "compares")? == 1 {
                    self.store(pointer, &inputs[2], to, access)?;
                }
                vec![one(old), one(equal)]
            }
            O::MASKED_LOAD | O::EXPAND_LOAD | O::GATHER => {
                let [.., mask, fallback] = inputs else { unreachable!("the IR is valid") };
                let mut result = fallback.clone();
                for (position, address, access) in
                    self.active_places(op, types, to, inputs, mask)?
                {
                    result[position] = self.read_lane(address, to.lane(), access)?;
                }
                vec![result]
            }
            // Reading only the first active lane is always allowed.
            O::FIRST_FAULTING_LOAD => {
                let mut lanes: Lanes =
                    inputs[1].iter().map(|_| self.random.arbitrary(to.lane_bits())).collect();
                let mut read: Lanes = inputs[1].iter().map(|_| Lane::default()).collect();
                if let Some(&(position, address, access)) =
                    self.active_places(op, types, to, inputs, &inputs[1])?.first()
                {
                    (lanes[position], read[position]) =
                        (self.read_lane(address, to.lane(), access)?, inputs[1][position]);
                }
                vec![lanes, read]
            }
            O::MASKED_STORE | O::COMPRESS_STORE | O::SCATTER => {
                let ([.., value, mask], [.., ty, _]) = (inputs, types) else {
                    unreachable!("the IR is valid")
                };
                for (position, address, access) in
                    self.active_places(op, types, *ty, inputs, mask)?
                {
                    self.store(Lane::new(address.into()), &[value[position]], ty.lane(), access)?;
                }
                Vec::new()
            }
            opcode => return Err(Stop::opcode(opcode)),
        })
    }

    /// The position, address and access of each active lane of a masked access of `ty`.
    fn active_places(
        &mut self,
        op: Template,
        types: &[Type],
        ty: Type,
        inputs: &[Lanes],
        mask: &[Lane],
    ) -> Result<Vec<(usize, u64, Access)>, Stop> {
        let stride = i128::from(ty.lane().bytes());
        let mut places = Vec::new();
        for (position, &lane) in mask.iter().enumerate() {
            if self.decide(lane, "masks an access with")? & 1 == 0 {
                continue;
            }
            let offset = match op.opcode {
                Opcode::GATHER | Opcode::SCATTER => {
                    let index = self.decide(inputs[1][position], "indexes memory with")?;
                    sign_extend(index, types[1].lane_bits()).wrapping_mul(op.immediate.into())
                }
                Opcode::COMPRESS_STORE | Opcode::EXPAND_LOAD => places.len() as i128 * stride,
                _ => position as i128 * stride,
            };
            let base = self.decide(inputs[0][0], "accesses memory at")?;
            let address =
                truncate(base.wrapping_add_signed(offset), self.world.pointer.bits()) as u64;
            places.push((position, address, op.access.at_offset(offset as i64)));
        }
        Ok(places)
    }

    fn load(
        &mut self,
        pointer: Lane,
        ty: Type,
        access: Access,
        touch: Touch,
    ) -> Result<Lanes, Stop> {
        let address = self.decide(pointer, "reads at")? as u64;
        let count = self.world.lane_count(ty);
        let size = (count as u64 * u64::from(ty.lane_bits())).div_ceil(8);
        self.touch(address, size, access, touch)?;
        if access.volatile && !pointer.local {
            self.events.push(Event::new(
                format!("a volatile read of {}", self.world.place(address)),
                Vec::new(),
            ));
        }
        let unit = if ty.lane_bits() < 8 { Type::I8 } else { ty.lane() };
        let bytes = self.read(address, size / u64::from(unit.bytes()), unit)?;
        Ok(from_bytes(&bytes, count, ty.lane_bits()))
    }

    fn store(
        &mut self,
        pointer: Lane,
        lanes: &[Lane],
        ty: Type,
        access: Access,
    ) -> Result<(), Stop> {
        let address = self.decide(pointer, "writes at")? as u64;
        let lanes = self.release(lanes, ty)?;
        self.write(address, &to_bytes(&lanes, ty.lane_bits()), access)?;
        if access.volatile && !pointer.local {
            let name = format!("a volatile write to {}", self.world.place(address));
            self.events.push(Event::new(name, vec![Observed::Value(lanes, ty)]));
        }
        Ok(())
    }

    /// `memcpy`, `memmove` or `memset`. For the last, `source` is the byte.
    pub fn block(
        &mut self,
        opcode: Opcode,
        destination: Lane,
        source: Lane,
        size: Lane,
        access: Access,
    ) -> Result<(), Stop> {
        let size = self.decide(size, "copies a size that is")? as u64;
        if size == 0 {
            return Ok(());
        }
        if size > LARGEST_BLOCK {
            return Err(Stop::OutOfFuel);
        }
        let destination = self.decide(destination, "writes at")? as u64;
        let bytes = if opcode == Opcode::MEMSET {
            vec![to_bytes(&self.release(&[source], Type::I8)?, 8)[0]; size as usize]
        } else {
            let source = self.decide(source, "reads at")? as u64;
            if opcode == Opcode::MEMCPY && (1..size).contains(&source.abs_diff(destination)) {
                return Err(Stop::Undefined("copies between overlapping ranges".to_owned()));
            }
            self.touch(source, size, access, Touch::Read)?;
            self.read(source, size, Type::I8)?
        };
        self.write(destination, &bytes, access)
    }
}
