//! Makes the nodes for a body's values, on demand from its exits, stores and carried values.

use super::{Graph, Kind, Node, NodeData, Update};
use crate::bundle::{Bundle, alike, lane_of, lanewise_template, vector_callee};
use crate::{Body, Carried, Checks, Costs, Rejection, Role};
use passel_sdk::ir::{Function, Inst, Opcode, Template, Type, Value, View};
use passel_sdk::plugin::Context;
use passel_sdk::table::{Set, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type Built = Result<Node, Rejection>;

pub(super) struct Grower<'a> {
    pub cx: &'a Context<'a>,
    pub costs: Costs,
    pub func: &'a Function,
    pub body: &'a Body<'a>,
    pub graph: Graph,
    /// The values on which early exits depend.
    pub decisive: Set<Value>,
    /// The loads that have nodes.
    pub loaded: Vec<Inst>,
    /// Each bundle's node, by the width of its lanes.
    pub known: FxHashMap<(Bundle, u32), Node>,
}

pub(super) fn graph(
    cx: &Context,
    func: &Function,
    body: &Body,
    costs: Costs,
) -> Result<Graph, Rejection> {
    let graph = Graph {
        nodes: Table::default(),
        windows: Vec::new(),
        late_invariants: Vec::new(),
        stores: Vec::new(),
        tests: Vec::new(),
        carried: Carried::all(func, body)?,
        updates: Vec::new(),
        checks: Checks::default(),
    };
    let decisive = body.exit_slice(func);
    let mut grower = Grower {
        cx,
        costs,
        func,
        body,
        graph,
        decisive,
        loaded: Vec::new(),
        known: FxHashMap::default(),
    };
    grower.tests()?;
    grower.stores()?;
    for index in 0..grower.graph.carried.len() {
        let update = grower.update(index)?;
        grower.graph.updates.push(update);
    }
    grower.dependences()?;
    Ok(grower.graph)
}

impl Grower<'_> {
    pub fn add(&mut self, kind: Kind, lane: Type, width: u32) -> Node {
        self.graph.nodes.push(NodeData { kind, lane, width })
    }

    pub fn lane(&self, node: Node) -> Type {
        self.graph.nodes[node].lane
    }

    pub fn op(&mut self, template: impl Into<Template>, operands: &[Node], lane: Type) -> Node {
        let (template, width) = (template.into(), self.graph.nodes[operands[0]].width);
        if let (Opcode::ZEXT | Opcode::SEXT, &Kind::Pick { source, lane: position }) =
            (template.opcode, &self.graph.nodes[operands[0]].kind)
            && self.lane(source).bits() * self.graph.nodes[source].width == lane.bits()
            && (template.opcode == Opcode::ZEXT || self.costs.is_cheap(Opcode::ASHR, lane))
        {
            // The field is already inside a lane of the wider type, and shifts can extend it there.
            let (whole, bits) = (
                self.add(Kind::Op(Opcode::BITCAST.into(), [source][..].into()), lane, 1),
                self.lane(source).bits(),
            );
            let top = self.op_constant(
                Opcode::SHL,
                whole,
                (lane.bits() - bits * (position + 1)).into(),
                lane,
            );
            let down = if template.opcode == Opcode::ZEXT { Opcode::LSHR } else { Opcode::ASHR };
            return self.op_constant(down, top, (lane.bits() - bits).into(), lane);
        }
        self.add(Kind::Op(template, operands.into()), lane, width)
    }

    /// `opcode node, bits`.
    pub fn op_constant(
        &mut self,
        template: impl Into<Template>,
        node: Node,
        bits: u128,
        lane: Type,
    ) -> Node {
        let constant =
            self.add(Kind::Constant(bits), self.lane(node), self.graph.nodes[node].width);
        self.op(template, &[node, constant], lane)
    }

    /// The mask of the iterations in which `condition` is `truth`.
    pub fn mask(&mut self, condition: Value, truth: bool) -> Built {
        let mask = self.node(condition)?;
        Ok(if truth { mask } else { self.op_constant(Opcode::XOR, mask, 1, Type::I1) })
    }

    pub fn node(&mut self, value: Value) -> Built {
        self.bundle(&[value])
    }

    pub fn bundle(&mut self, values: &[Value]) -> Built {
        let lane = lane_of(self.func.ty(values[0]))?;
        self.remembered(values, lane, |this| this.grow(values, lane))
    }

    pub fn remembered(
        &mut self,
        values: &[Value],
        lane: Type,
        grow: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let key = (Bundle::from(values), lane.bits());
        if let Some(&node) = self.known.get(&key) {
            return Ok(node);
        }
        let node = grow(self)?;
        self.known.insert(key, node);
        Ok(node)
    }

    /// The node for invariants or an affine value, cut to `lane`.
    pub fn leaf(&mut self, values: &[Value], lane: Type) -> Option<Node> {
        let kind = match *values {
            _ if values.iter().all(|&value| self.body.is_invariant(self.func, value)) => {
                Kind::Uniform(values.into())
            }
            [value] => Kind::Ramp(self.body.inductions.affine(self.func, value)?),
            _ => return None,
        };
        Some(self.add(kind, lane, values.len() as u32))
    }

    pub fn alike(&self, values: &[Value]) -> Option<(Inst, SmallVec<[Bundle; 3]>)> {
        alike(self.func, values)
            .filter(|_| !values.iter().any(|&value| self.body.is_invariant(self.func, value)))
    }

    fn grow(&mut self, values: &[Value], lane: Type) -> Built {
        let func = self.func;
        if let Some(leaf) = self.leaf(values, lane) {
            return Ok(leaf);
        } else if let Some(class) = self.byte_class(values)? {
            return Ok(class);
        } else if let Some((inst, operands)) = self.alike(values) {
            return self.lanewise(values, inst, &operands, lane);
        } else if let Some(loads) = self.loads_side_by_side(values)? {
            return Ok(loads);
        }
        let &[value] = values else {
            let members = values.iter().map(|&value| self.node(value)).collect::<Result<_, _>>()?;
            return Ok(self.add(Kind::Interleave(members), lane, values.len() as u32));
        };
        match func.def_inst(value) {
            None => self.carried(value, lane),
            Some(inst) if func.opcode(inst) == Opcode::INDEX_UPDATE => {
                Err(Rejection::CounterAsValue)
            }
            Some(inst) if let Some(name) = vector_callee(self.cx.declarations(), func, inst) => {
                let arguments = func.operands(inst)[1..].iter().map(|&value| self.node(value));
                let arguments = arguments.collect::<Result<_, _>>()?;
                Ok(self.add(Kind::Call(name.into(), arguments), lane, 1))
            }
            Some(inst) => {
                self.load(self.body.stream_of(inst).ok_or(Rejection::Contains(func.opcode(inst)))?)
            }
        }
    }

    fn lanewise(&mut self, values: &[Value], inst: Inst, operands: &[Bundle], lane: Type) -> Built {
        let func = self.func;
        let mut template = lanewise_template(func, inst, values);
        match func.view(inst) {
            _ if !values
                .iter()
                .filter_map(|&value| func.def_inst(value))
                .all(|inst| func.can_speculate(inst)) =>
            {
                return Err(Rejection::Unsupported(template.opcode, lane));
            }
            View::PtrToInt(_) | View::IntToPtr(_) => return self.bundle(&operands[0]),
            View::Trunc(_) if lane != Type::I1 => return self.low(&operands[0], lane),
            View::PtrAdd(_) => template.opcode = Opcode::ADD,
            View::Icmp(compare) => {
                if let Some(narrow) = self
                    .narrow_compare(compare.cc, operands)?
                    .map_or_else(|| self.range_test(values), |node| Ok(Some(node)))?
                {
                    return Ok(narrow);
                }
            }
            View::IsConstant(_) => return Err(Rejection::Contains(template.opcode)),
            _ => {}
        }
        let nodes: SmallVec<[Node; 3]> =
            operands.iter().map(|bundle| self.bundle(bundle)).collect::<Result<_, _>>()?;
        Ok(self.op(template, &nodes, lane))
    }

    pub fn carried_index(&self, param: Value) -> Option<usize> {
        self.graph.carried.iter().position(|carried| carried.param == param)
    }

    fn carried(&mut self, param: Value, lane: Type) -> Built {
        let index = self.carried_index(param).ok_or(Rejection::Carried)?;
        let kind = match self.graph.carried[index].role {
            Role::Reduction(_) => Kind::Partial(index),
            Role::Recurrence => {
                Kind::Previous { index, next: self.node(self.graph.carried[index].next)? }
            }
            Role::Counter(_) => return Err(Rejection::CounterAsValue),
            Role::Selection { .. } => return Err(Rejection::Carried),
        };
        Ok(self.add(kind, lane, 1))
    }

    fn update(&mut self, index: usize) -> Result<Update, Rejection> {
        let Carried { param, next, role } = self.graph.carried[index].clone();
        let node = match role {
            Role::Counter(counter) => self.node(counter.mask)?,
            Role::Selection { condition, holds_if, .. } => self.mask(condition, holds_if)?,
            Role::Reduction(_) if let Some(sum) = self.widening_sum(param, next)? => {
                return Ok(sum);
            }
            Role::Reduction(_) | Role::Recurrence => self.node(next)?,
        };
        Ok(Update::By(node))
    }
}
