//! What a graph costs on the target, and what the scalar loop does.

use crate::graph::{Graph, Kind, Node, NodeData, Store, Test, Update};
use crate::{Body, Rejection, Role};
use passel_sdk::ir::{Function, Inst, Opcode, Type};
use passel_sdk::target::{Cost, Target};

/// Asks the target about vectors of any length, by cutting them into registers.
#[derive(Clone, Copy)]
pub struct Costs {
    /// Whose registers and costs are meant.
    pub target: Target,
    /// Whether lane counts are multiples of `vscale`.
    pub scalable: bool,
}

/// A lane-wise operation, as much as its cost depends on.
#[derive(Clone, Copy)]
pub struct Operation {
    /// One that [`is_lanewise`](Opcode::is_lanewise).
    pub opcode: Opcode,
    /// The lane of its result.
    pub lane: Type,
    /// The lane of its first operand.
    pub first: Type,
    /// Whether its last operand is the same in every lane.
    pub is_uniform: bool,
}

/// Roughly what each piece costs when a partial vector is stored in pieces of 1, 2, 4... lanes.
const PIECE: Cost = Cost(5);
/// Roughly what a mathematical function costs, for one number or a register of them.
const LIBRARY_CALL: Cost = Cost::cycles(20);

impl Costs {
    /// For fixed vectors of the target's preferred width.
    pub fn new(target: Target) -> Costs {
        Costs { target, scalable: false }
    }

    /// The vector type of `lanes` lanes, fixed or scalable as these costs are.
    pub fn vector(self, lane: Type, lanes: u32) -> Type {
        if self.scalable { lane.by_scalable(lanes) } else { lane.by(lanes) }
    }

    /// The width that the target prefers, which may be less than its widest.
    pub fn register_bits(self) -> u32 {
        self.target.vectors().preferred_bits
    }

    /// Whether masks are in registers of their own, which makes masked accesses quick.
    pub fn has_predicates(self) -> bool {
        self.scalable || self.target.vectors().has_predicates()
    }

    /// How many lanes fill a register.
    pub fn lanes_of(self, lane: Type) -> u32 {
        (self.register_bits() / lane.bits().max(8)).max(1)
    }

    /// How many lanes each call of a vector function takes, when there are `lanes` in all.
    pub fn call_lanes(self, lane: Type, lanes: u32) -> u32 {
        lanes.max(self.target.vectors().min_bits / lane.bits()).min(self.lanes_of(lane))
    }

    /// One operation on `lanes` lanes, which also involves lanes of type `other`.
    pub fn of(
        self,
        opcode: Opcode,
        lane: Type,
        other: Type,
        lanes: u32,
    ) -> Result<Cost, Rejection> {
        let at_once = self.lanes_of(lane).min(self.lanes_of(other)).min(lanes.next_power_of_two());
        let cost =
            self.target.cost(opcode, self.vector(lane, at_once), self.vector(other, at_once));
        Ok(cost.ok_or(Rejection::Unsupported(opcode, lane))? * lanes.div_ceil(at_once))
    }

    fn same(self, opcode: Opcode, lane: Type, lanes: u32) -> Result<Cost, Rejection> {
        self.of(opcode, lane, lane, lanes)
    }

    /// Whether it takes no more than a couple of instructions; for a shift, by one amount.
    pub fn is_cheap(self, opcode: Opcode, lane: Type) -> bool {
        let ty = self.vector(lane, self.lanes_of(lane));
        let cost = self.target.cost(opcode, ty, if is_shift(opcode) { lane } else { ty });
        cost.is_some_and(|cost| cost <= Cost(6))
    }

    /// One register's worth of an opcode that adds narrow lanes into wide ones.
    pub(crate) fn of_sum(self, opcode: Opcode, narrow: Type, wide: Type) -> Option<Cost> {
        self.target
            .cost(opcode, wide.by(self.lanes_of(wide)), narrow.by(self.lanes_of(narrow)))
            .filter(|_| !self.scalable)
    }

    /// Whether the first lanes of a vector are better stored under a mask than in pieces.
    pub fn masks_partial_stores(self, lane: Type, lanes: u32) -> bool {
        self.has_predicates()
            || self
                .same(Opcode::MASKED_STORE, lane, lanes)
                .is_ok_and(|cost| cost <= PIECE * (lanes.ilog2() + 1))
    }

    pub(crate) fn masks_loads(self, lane: Type) -> bool {
        self.scalable || self.is_cheap(Opcode::MASKED_LOAD, lane)
    }

    /// How many lanes to compress at a time on their way through a buffer; `None` if the target's
    /// own compressing store is as good.
    pub fn staged_lanes(self, lane: Type) -> Option<u32> {
        let lanes = Some(self.lanes_of(lane)).filter(|_| !self.has_predicates())?;
        let staged = |at_once: u32| {
            let piece = self.target.cost(Opcode::COMPRESS, lane.by(at_once), lane.by(at_once))?;
            Some(((piece + Cost(6)) * (lanes / at_once), at_once))
        };
        let (cost, at_once) = (1..=lanes.ilog2())
            .rev()
            .filter_map(|log| staged(1 << log))
            .min_by_key(|&(cost, _)| cost)?;
        let direct = self.same(Opcode::COMPRESS_STORE, lane, lanes);
        (!direct.is_ok_and(|direct| direct <= cost + Cost(4))).then_some(at_once)
    }

    fn compress(self, lane: Type, lanes: u32) -> Result<Cost, Rejection> {
        let Some(at_once) = self.staged_lanes(lane) else {
            return self.same(Opcode::COMPRESS_STORE, lane, lanes);
        };
        Ok((self.same(Opcode::COMPRESS, lane, at_once)? + Cost(6)) * lanes.div_ceil(at_once))
    }

    /// One pass of the main loop over `lanes` iterations.
    pub fn of_graph(self, graph: &Graph, lanes: u32) -> Result<Cost, Rejection> {
        let mut total = Cost(3);
        let widest = graph.lane_bits().1;
        let registers = (lanes * widest).div_ceil(self.register_bits());
        for (_, data) in graph.nodes.iter() {
            total += self.of_node(graph, data, lanes * data.width, registers)?;
        }
        let lane = |node: Node| graph.nodes[node].lane;
        for store in &graph.stores {
            total += match *store {
                Store::Window { value, mask: None, .. } => {
                    self.same(Opcode::STORE, lane(value), lanes * graph.nodes[value].width)?
                }
                Store::Window { value, .. } => {
                    self.same(Opcode::MASKED_STORE, lane(value), lanes)?
                }
                Store::Compress { value, .. } => {
                    let width = graph.nodes[value].width;
                    let spreading = Cost(4 * width.ilog2()) * registers;
                    self.compress(lane(value), lanes * width)? + spreading
                }
                Store::Scatter { ref place, value, .. } => {
                    self.of(Opcode::SCATTER, lane(value), lane(place.indices), lanes)?
                }
            };
        }
        total += graph
            .tests
            .iter()
            .map(|test| Cost(if matches!(test, Test::Lanes(_)) { registers + 2 } else { 3 }))
            .sum();
        for (carried, update) in graph.carried.iter().zip(&graph.updates) {
            total += match (&carried.role, update) {
                (_, &Update::Sum { opcode, operands, lane: wide }) => {
                    let each = self
                        .of_sum(opcode, lane(operands[0]), wide)
                        .ok_or(Rejection::Unsupported(opcode, wide))?;
                    (each + Cost(1)) * lanes.div_ceil(self.lanes_of(lane(operands[0])))
                }
                (Role::Counter(_) | Role::Selection { .. }, _) => Cost(3) * registers,
                _ => Cost::FREE,
            };
        }
        Ok(total)
    }

    fn of_node(
        self,
        graph: &Graph,
        data: &NodeData,
        lanes: u32,
        registers: u32,
    ) -> Result<Cost, Rejection> {
        let (lane, lane_of) = (data.lane, |node: Node| graph.nodes[node].lane);
        let shuffles = |lane: Type, count: u32| {
            if lane == Type::I1 {
                Ok(Cost(4 * count) * registers)
            } else {
                Ok(self.same(Opcode::SHUFFLE, lane, lanes)? * count)
            }
        };
        match &data.kind {
            Kind::Uniform(_) | Kind::Constant(_) | Kind::Partial(_) | Kind::Broadcast { .. } => {
                Ok(Cost::FREE)
            }
            Kind::Ramp(_) => Ok(self.same(Opcode::ADD, lane, lanes)? + Cost(4)),
            Kind::Op(template, operands) => {
                let is_uniform = match &graph.nodes[operands[operands.len() - 1]].kind {
                    Kind::Uniform(values) => values.len() == 1,
                    kind => matches!(kind, Kind::Constant(_)),
                };
                let operation = Operation {
                    opcode: template.opcode,
                    lane,
                    first: lane_of(operands[0]),
                    is_uniform,
                };
                Ok(self.of_lanewise(operation, lanes)?.unwrap_or(Cost(registers)))
            }
            Kind::Call(name, arguments) => {
                let at_once = self.call_lanes(lane, lanes);
                let form = self.target.vectors().vector_function(
                    name,
                    self.vector(lane, at_once),
                    arguments.len(),
                );
                form.map(|_| LIBRARY_CALL * lanes.div_ceil(at_once))
                    .ok_or(Rejection::Contains(Opcode::CALL))
            }
            Kind::Lookup { .. } => self.same(Opcode::TABLE_LOOKUP, lane, lanes),
            Kind::Load { mask: None, .. } => self.same(Opcode::LOAD, lane, lanes),
            Kind::Load { window, .. } if graph.windows[*window].is_conditional() => {
                Ok(self.same(Opcode::LOAD, lane, lanes)? + Cost(registers + 6))
            }
            Kind::Load { .. } => self.same(Opcode::MASKED_LOAD, lane, lanes),
            Kind::Expand { .. } => self.same(Opcode::EXPAND_LOAD, lane, lanes),
            Kind::Gather { place, .. } => {
                self.of(Opcode::GATHER, lane, lane_of(place.indices), lanes)
            }
            Kind::Pick { source, .. } => shuffles(lane, graph.nodes[*source].width - 1),
            Kind::Interleave(members) => shuffles(lane, members.len().ilog2()),
            Kind::Reverse(_) | Kind::Previous { .. } => shuffles(lane, 1),
        }
    }

    /// `None` for an operation on masks alone, whose width depends on where they come from.
    pub fn of_lanewise(self, operation: Operation, lanes: u32) -> Result<Option<Cost>, Rejection> {
        let Operation { opcode, lane, first, is_uniform } = operation;
        match opcode {
            Opcode::ICMP | Opcode::FCMP if first != Type::I1 => self.same(opcode, first, lanes),
            _ if lane == Type::I1 || opcode.is_cast() && first == Type::I1 => return Ok(None),
            Opcode::BITCAST => Ok(Cost::FREE),
            _ if opcode.is_cast() => self.of(opcode, lane, first, lanes),
            _ if is_shift(opcode) && is_uniform => {
                let each = self.target.cost(opcode, self.vector(lane, self.lanes_of(lane)), lane);
                each.map(|each| each * lanes.div_ceil(self.lanes_of(lane)))
                    .ok_or(Rejection::Unsupported(opcode, lane))
            }
            _ => self.same(opcode, lane, lanes),
        }
        .map(Some)
    }

    /// One scalar instruction.
    pub fn of_inst(self, func: &Function, inst: Inst) -> Cost {
        match func.results(inst).next() {
            Some(result) if func.opcode(inst).is_lanewise() => {
                let (ty, from) = (func.ty(result), func.ty(func.operands(inst)[0]));
                self.target.cost(func.opcode(inst), ty, from).unwrap_or(Cost(1))
            }
            _ if func.opcode(inst) == Opcode::CALL => LIBRARY_CALL,
            _ => Cost(2),
        }
    }

    /// One iteration of the loop as it was written.
    pub fn of_scalar(self, func: &Function, body: &Body) -> Cost {
        let mut masks: Vec<_> = body.streams.iter().filter_map(|stream| stream.mask).collect();
        masks.dedup();
        let each = |&inst: &Inst| match func.results(inst).next() {
            Some(result) if body.inductions.affine(func, result).is_some() => Cost::FREE,
            _ => self.of_inst(func, inst),
        };
        // A branch on data is taken to be mispredicted one time in eight.
        let mispredictions =
            Cost(self.target.scalars().branch_mispredict.0 / 8) * masks.len().min(2) as u32;
        (body.insts.iter().map(each).sum::<Cost>() + Cost(1)).max(Cost::cycles(1)) + mispredictions
    }
}

fn is_shift(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::SHL | Opcode::LSHR | Opcode::ASHR | Opcode::ROTL | Opcode::ROTR)
}

impl Graph {
    /// The fewest and the most bits that one iteration takes up in any vector.
    pub fn lane_bits(&self) -> (u32, u32) {
        let bits = self
            .nodes
            .values()
            .iter()
            .filter(|data| data.lane != Type::I1)
            .map(|data| data.lane.bits() * data.width.next_power_of_two());
        (bits.clone().min().unwrap_or(32), bits.max().unwrap_or(32))
    }
}
