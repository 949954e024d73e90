//! Runs a function: its blocks, its values, and which part handles which opcode.

use std::fmt;
use std::mem::take;

use passel_sdk::ir::{
    Access, Edge, Function, Inst, Opcode, Slot, Type, Value, ValueDef, View, fold_binary,
};
use passel_sdk::table::Table;

use crate::Program;
use crate::behaviour::{Behaviour, Event, Observed};
use crate::lanewise::overflows;
use crate::memory::Memory;
use crate::value::{Byte, Lane, Lanes, Random};
use crate::world::World;

const DEEPEST_CALL: u32 = 200;

/// Why a run ended before its function returned.
pub enum Stop {
    /// It trapped, or called something that does not return. That is a proper end.
    Exited,
    /// What it did, such as "divides by zero".
    Undefined(String),
    /// The old version could have gone more than one way.
    Undecided,
    OutOfFuel,
    /// What the interpreter cannot run.
    Unsupported(String),
}

impl Stop {
    pub fn opcode(opcode: Opcode) -> Self {
        Self::Unsupported(format!("`{opcode}`"))
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(deed) => write!(f, "it {deed}"),
            _ => f.write_str("it does not end"),
        }
    }
}

pub struct Machine<'a, 'w> {
    pub program: &'a Program<'a>,
    pub world: &'w mut World,
    pub memory: Memory,
    pub events: Vec<Event>,
    /// Chooses arbitrary values.
    pub random: Random,
    fuel: u64,
    depth: u32,
}

struct Frame<'f> {
    func: &'f Function,
    values: Table<Value, Lanes>,
    slots: Table<Slot, Lane>,
}

/// Where an instruction leads.
enum Flow {
    Next,
    Along(Edge),
    Return(Vec<Lanes>),
}

impl<'a> Machine<'a, '_> {
    /// What the function does with `arguments`, and how many steps that took.
    pub fn run(
        (program, func): (&'a Program<'a>, &Function),
        world: &mut World,
        arguments: &[Lanes],
        fuel: u64,
    ) -> (Result<Behaviour, Stop>, u64) {
        let random = Random::keyed((world.seed, world.frozen));
        let mut machine = Machine {
            program,
            world,
            memory: Memory::default(),
            events: Vec::new(),
            random,
            fuel,
            depth: 0,
        };
        let behaviour = match machine.enter(func, arguments) {
            Ok(results) => {
                let typed = results.into_iter().zip(&func.signature.results);
                let values =
                    typed.map(|(lanes, result)| Observed::Value(lanes, result.ty)).collect();
                let memory = Some((machine.memory.epoch, machine.memory.exposed));
                machine.events.push(Event { name: "the return".to_owned(), values, memory });
                Ok(Behaviour { events: machine.events, unexposed: machine.memory.unexposed })
            }
            Err(Stop::Exited) => {
                Ok(Behaviour { events: machine.events, unexposed: Default::default() })
            }
            Err(stop) => Err(stop),
        };
        (behaviour, fuel - machine.fuel)
    }

    pub fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.fuel = self.fuel.saturating_sub(steps);
        if self.fuel == 0 { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    /// The bits of an operand that must not be poison, and on which what happens next depends.
    pub fn decide(&self, lane: Lane, deed: &str) -> Result<u128, Stop> {
        match lane {
            Lane { poison: true, .. } => Err(Stop::Undefined(format!("{deed} poison"))),
            Lane { open: 1.., .. } if !self.world.frozen => Err(Stop::Undecided),
            _ => Ok(lane.bits),
        }
    }

    /// A value that is stored, passed, returned or branched on, which makes poison arbitrary.
    /// In the old version that stands for an overflow in the source, so the input is dropped.
    pub fn release(&mut self, lanes: &[Lane], ty: Type) -> Result<Lanes, Stop> {
        let released = lanes.iter().map(|&lane| match lane.poison {
            false => Ok(lane),
            true if self.world.frozen => Ok(self.random.arbitrary(ty.lane_bits())),
            true => Err(Stop::Undecided),
        });
        released.collect()
    }

    pub fn enter(&mut self, func: &Function, arguments: &[Lanes]) -> Result<Vec<Lanes>, Stop> {
        if self.depth == DEEPEST_CALL {
            return Err(Stop::Unsupported("deep recursion".to_owned()));
        }
        self.depth += 1;
        let mut frame =
            Frame { func, values: func.value_table(Lanes::new()), slots: Table::default() };
        self.spend(frame.values.len() as u64 / 64)?;
        for (_, slot) in func.slots().iter() {
            frame.slots.push(self.new_local(Some(slot.size))?);
        }
        let (mut block, mut arguments) = (func.entry(), arguments.to_vec());
        loop {
            for (&param, lanes) in func.params(block).iter().zip(take(&mut arguments)) {
                frame.values[param] = lanes;
            }
            for inst in func.insts(block) {
                self.spend(1)?;
                match self.execute(&mut frame, inst)? {
                    Flow::Next => {}
                    Flow::Along(edge) => {
                        (block, arguments) =
                            (func.target(edge), self.values(&mut frame, func.arguments(edge))?);
                    }
                    Flow::Return(results) => {
                        self.depth -= 1;
                        return Ok(results);
                    }
                }
            }
        }
    }

    fn values(&mut self, frame: &mut Frame, values: &[Value]) -> Result<Vec<Lanes>, Stop> {
        values.iter().map(|&value| self.value(frame, value)).collect()
    }

    fn value(&mut self, frame: &mut Frame, value: Value) -> Result<Lanes, Stop> {
        if !frame.values[value].is_empty() {
            return Ok(frame.values[value].clone());
        }
        let (func, ty) = (frame.func, frame.func.ty(value));
        let count = self.world.lane_count(ty);
        let lane = match func.def(value) {
            ValueDef::Bits(bits) => Lane::new(bits),
            ValueDef::Symbol(symbol) => self.address_of(symbol)?,
            ValueDef::Slot(slot) => frame.slots[slot],
            ValueDef::Runtime(_) => Lane::default(),
            ValueDef::Data(blob, _) => {
                let bytes: Vec<_> = func.blob(blob).iter().copied().map(Byte::new).collect();
                let address = self.new_local(Some(bytes.len() as u64))?;
                self.write(address.bits as u64, &bytes, Access::default())?;
                address
            }
            ValueDef::Lanes(_) => {
                return Ok(func
                    .const_lanes(value)
                    .into_iter()
                    .flatten()
                    .map(|bits| Lane::new(bits.into()))
                    .collect());
            }
            ValueDef::Undef => {
                return Ok((0..count).map(|_| self.random.arbitrary(ty.lane_bits())).collect());
            }
            ValueDef::Result(..) | ValueDef::Param(..) => {
                return Err(Stop::Undefined("uses a value before its definition".to_owned()));
            }
        };
        frame.values[value] = Lanes::from_elem(lane, count);
        Ok(frame.values[value].clone())
    }

    fn execute(&mut self, frame: &mut Frame, inst: Inst) -> Result<Flow, Stop> {
        let func = frame.func;
        let inputs = self.values(frame, func.operands(inst))?;
        let types: Vec<Type> = func.operands(inst).iter().map(|&value| func.ty(value)).collect();
        if func.terminator(func.block_of(inst)) == inst {
            return self.terminate(func, inst, &types, &inputs);
        }
        let op = func.template(inst);
        let from = types.first().copied().unwrap_or(Type::VOID);
        let to = func.results(inst).next().map_or(Type::VOID, |value| func.ty(value));
        let results = match func.view(inst) {
            View::Call(call) => {
                self.call(func, inst, func.call_signature(call.signature), &inputs)?
            }
            View::Prefetch(_) | View::RestrictScope(_) | View::StackRestore(_) => Vec::new(),
            View::StackSave(_) => vec![Lanes::from([self.new_local(Some(0))?])],
            View::Alloca(_) => {
                let size = self.decide(inputs[0][0], "allocates")? as u64;
                vec![Lanes::from([self.new_local(Some(size))?])]
            }
            _ if op.opcode.has_access() => self.access(op, &types, to, &inputs)?,
            _ if op.opcode.is_overflow_check() => {
                checked(op.opcode, to, inputs[0][0], inputs[1][0])
            }
            _ if op.opcode.is_lanewise()
                && (op.opcode != Opcode::BITCAST || from.same_shape(to)) =>
            {
                let mut lanes = Lanes::new();
                for position in 0..self.world.lane_count(to) {
                    // A `select` of vectors may have one condition for all lanes.
                    let operands: Vec<Lane> =
                        inputs.iter().map(|lanes| lanes[position % lanes.len()]).collect();
                    lanes.push(self.lane(op, from, to, &operands)?);
                }
                vec![lanes]
            }
            _ => vec![self.crosswise(op, from, to, &inputs)?],
        };
        func.results(inst).zip(results).for_each(|(value, lanes)| frame.values[value] = lanes);
        Ok(Flow::Next)
    }

    fn terminate(
        &mut self,
        func: &Function,
        inst: Inst,
        types: &[Type],
        inputs: &[Lanes],
    ) -> Result<Flow, Stop> {
        let mut selector = || {
            let released = self.release(&inputs[0], types[0])?;
            self.decide(released[0], "branches on")
        };
        Ok(Flow::Along(match func.view(inst) {
            View::Jump(jump) => jump.edge,
            View::Branch(branch) => {
                if selector()? == 1 {
                    branch.if_true
                } else {
                    branch.if_false
                }
            }
            View::Switch(switch) => {
                let value = selector()?;
                func.cases(inst)
                    .find(|&(case, _)| u128::from(case) == value)
                    .map_or(switch.default, |(_, edge)| edge)
            }
            View::IndirectJump(_) => {
                let address = selector()? as u64;
                let edge = func
                    .edges(inst)
                    .find(|&edge| Some(func.edge_label(edge)) == self.symbol_at(address));
                edge.ok_or_else(|| Stop::Undefined("jumps to no label".to_owned()))?
            }
            // The old version keeps to the original code, and the new one mostly tries the copy.
            View::Guard(guard) => {
                let tries = self.world.frozen
                    && self.world.seed % 5 != 4
                    && self.release(&inputs[0], Type::I1)?[0].is_true();
                if tries { guard.candidate } else { guard.original }
            }
            View::Return(_) => {
                let released = inputs.iter().zip(types).map(|(lanes, &ty)| self.release(lanes, ty));
                return released.collect::<Result<_, _>>().map(Flow::Return);
            }
            View::Trap(_) => {
                self.events.push(Event::new("a trap".to_owned(), Vec::new()));
                return Err(Stop::Exited);
            }
            View::Unreachable(_) => {
                return Err(Stop::Undefined("reaches `unreachable`".to_owned()));
            }
            _ => return Err(Stop::opcode(func.opcode(inst))),
        }))
    }
}

/// The two results of an `_overflow` opcode.
fn checked(opcode: Opcode, ty: Type, a: Lane, b: Lane) -> Vec<Lanes> {
    let (plain, signed) = match opcode {
        Opcode::SADD_OVERFLOW | Opcode::UADD_OVERFLOW => {
            (Opcode::ADD, opcode == Opcode::SADD_OVERFLOW)
        }
        Opcode::SSUB_OVERFLOW | Opcode::USUB_OVERFLOW => {
            (Opcode::SUB, opcode == Opcode::SSUB_OVERFLOW)
        }
        _ => (Opcode::MUL, opcode == Opcode::SMUL_OVERFLOW),
    };
    let wrapped = Lane::new(fold_binary(plain, ty, a.bits, b.bits).expect("these always fold"));
    let overflowed = Lane::truth(overflows(plain, signed, ty.bits(), a.bits, b.bits), Type::I1);
    vec![
        Lanes::from([wrapped.doubting(&[a, b], ty.bits())]),
        Lanes::from([overflowed.doubting(&[a, b], 1)]),
    ]
}
