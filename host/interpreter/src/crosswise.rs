//! The opcodes that move or combine values across lanes.

use passel_sdk::ir::{Flags, Immediate, Opcode, Template, Type, sign_extend, truncate};

use crate::machine::{Machine, Stop};
use crate::value::{Lane, Lanes, from_bytes, ones, to_bytes};

impl Machine<'_, '_> {
    /// The result, of type `to`, of an instruction whose first operand has type `from`.
    pub fn crosswise(
        &mut self,
        op: Template,
        from: Type,
        to: Type,
        inputs: &[Lanes],
    ) -> Result<Lanes, Stop> {
        use Opcode as O;
        let (count, width) = (self.world.lane_count(to), to.lane_bits());
        let number = |value: u128| Lane::new(truncate(value, width));
        let one = |lane: Lane| Lanes::from([lane]);
        // Between a condition and a wide mask lane.
        let resized = |lane: Lane| {
            if to.is_mask() {
                Lane::truth(lane.is_true(), to).doubting(&[lane], width)
            } else {
                lane
            }
        };
        let active = |mask: &Lanes| mask.iter().filter(|lane| lane.is_true()).count();
        let first =
            |mask: &Lanes| mask.iter().position(|lane| lane.is_true()).unwrap_or(mask.len());
        let lanes = |lane: &dyn Fn(usize) -> Lane| (0..count).map(lane).collect::<Lanes>();
        let a = inputs.first().cloned().unwrap_or_default();
        // The lanes that decide which is the first active one.
        let leading = |end: usize| {
            let certain = a.iter().position(|lane| lane.is_true() && lane.is_certain());
            &a[..certain.unwrap_or(a.len()).min(end)]
        };

        Ok(match op.opcode {
            O::BITCAST => from_bytes(&to_bytes(&a, from.lane_bits()), count, width),
            O::SPLAT => lanes(&|_| resized(a[0])),
            O::IOTA => lanes(&|position| number(position as u128)),
            O::VSCALE => one(number(self.world.vscale.into())),
            O::REVERSE => a.iter().rev().copied().collect(),
            O::CONCAT => a.iter().chain(&inputs[1]).copied().collect(),
            O::EXTRACT_PART => lanes(&|position| a[op.immediate as usize * count + position]),
            O::EXTRACT_LANE => one(resized(self.pick(&a, inputs[1][0], width))),
            O::INSERT_LANE => lanes(&|position| {
                let chosen = inputs[1][0].bits == position as u128;
                if chosen { resized(inputs[2][0]) } else { a[position] }
                    .chosen_by(inputs[1][0], width)
            }),
            O::SHUFFLE => {
                let both: Lanes = a.iter().chain(&inputs[1]).copied().collect();
                inputs[2].iter().map(|&index| self.pick(&both, index, width)).collect()
            }
            O::TABLE_LOOKUP => (inputs[1].iter())
                .map(|&index| {
                    if index.bits >= 128 {
                        number(0).doubting(&[index], width)
                    } else {
                        self.pick(&a, index, width)
                    }
                })
                .collect(),
            O::COMPRESS | O::EXPAND => {
                let mut result: Lanes = (0..count).map(|_| self.random.arbitrary(width)).collect();
                let mask = &inputs[1];
                for (packed, spread) in
                    (0..count).filter(|&position| mask[position].is_true()).enumerate()
                {
                    let (to, from) =
                        if op.opcode == O::COMPRESS { (packed, spread) } else { (spread, packed) };
                    result[to] = mask[..=spread]
                        .iter()
                        .fold(a[from], |lane, &bit| lane.chosen_by(bit, width));
                }
                result
            }
            O::INDEX_UPDATE => {
                let moved = inputs[2][0].bits.wrapping_mul(active(&inputs[1]) as u128);
                one(number(a[0].bits.wrapping_add(moved)).doubting(&inputs.concat(), width))
            }
            O::REDUCE => {
                // Floats may be folded in any order.
                let flags = if to.is_float() { Flags::FAST } else { Flags::NONE };
                let step = Template { flags, ..Opcode::decode(op.immediate).into() };
                one(a[1..]
                    .iter()
                    .try_fold(a[0], |sum, &lane| self.lane(step, to, to, &[sum, lane]))?)
            }
            O::DOT_PAIRS | O::SUM_ABS_DIFF => lanes(&|position| {
                let group = position * a.len() / count..(position + 1) * a.len() / count;
                let (left, right) = (&a[group.clone()], &inputs[1][group]);
                let signed = |lane: &Lane| sign_extend(lane.bits, from.lane_bits());
                let terms = left.iter().zip(right).map(|(x, y)| match op.opcode {
                    O::DOT_PAIRS => signed(x).wrapping_mul(signed(y)) as u128,
                    _ => x.bits.abs_diff(y.bits),
                });
                number(terms.fold(0, u128::wrapping_add))
                    .doubting(left, width)
                    .doubting(right, width)
            }),

            O::MASK_ANY | O::MASK_ALL => {
                let step = if op.opcode == O::MASK_ANY { O::OR } else { O::AND };
                let folded = a[1..].iter().try_fold(a[0], |sum, &lane| {
                    self.lane(step.into(), from, from, &[sum, lane])
                })?;
                one(resized(folded))
            }
            O::MASK_COUNT => one(number(active(&a) as u128).doubting(&a, width)),
            O::MASK_FIRST if op.flags.contains(Flags::NONZERO) && active(&a) == 0 => {
                one(self.random.arbitrary(width))
            }
            O::MASK_FIRST => one(number(first(&a) as u128).doubting(leading(a.len()), width)),
            O::MASK_BEFORE => lanes(&|position| {
                Lane::truth(position < first(&a), to).doubting(leading(position + 1), width)
            }),
            O::MASK_PREFIX => lanes(&|position| {
                Lane::truth((position as u128) < a[0].bits, to).doubting(&a, width)
            }),
            O::MASK_BITS => {
                one(a.iter().enumerate().fold(Lane::default(), |all, (position, lane)| Lane {
                    bits: all.bits | (lane.bits & 1) << position,
                    open: all.open | (lane.open & 1) << position,
                    poison: all.poison | lane.poison,
                    ..all
                }))
            }
            O::MASK_FROM_BITS => lanes(&|position| {
                resized(Lane {
                    bits: a[0].bits >> position & 1,
                    open: a[0].open >> position & 1,
                    ..a[0]
                })
            }),
            opcode => return Err(Stop::opcode(opcode)),
        })
    }

    /// The lane of `lanes` at `index`; arbitrary if there is none.
    fn pick(&mut self, lanes: &[Lane], index: Lane, width: u32) -> Lane {
        let chosen = usize::try_from(index.bits).ok().and_then(|index| lanes.get(index).copied());
        chosen.unwrap_or_else(|| self.random.arbitrary(width)).chosen_by(index, width)
    }
}

impl Lane {
    /// This lane, with the doubts of the `index` that chose it.
    fn chosen_by(self, index: Lane, width: u32) -> Self {
        let open = if index.open == 0 { self.open } else { ones(width) };
        Self { open, poison: self.poison | index.poison, ..self }
    }
}
