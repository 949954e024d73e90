//! The vector operations that give one bundle of scalars.

use crate::Packer;
use passel_sdk::analysis::Linear;
use passel_sdk::ir::{Access, Builder, Function, Inst, Opcode, Template, Type, Value, View};
use passel_sdk::target::Cost;
use passel_sdk_vector::Operation;
use passel_sdk_vector::bundle::{Bundle, alike, lane_of, lanewise_template};

const MOST_NODES: usize = 48;
/// Moving one scalar into a lane.
const INSERT: Cost = Cost(3);

enum Kind {
    /// An earlier group made it.
    Known(Value),
    Op(Template, Vec<usize>, Cost),
    Load(Value, Access),
    /// Put together from the scalars, which stay.
    Gathered,
}

/// Operands come before their users, and the root last.
pub struct Tree {
    nodes: Vec<(Bundle, Kind)>,
    stores: Vec<Inst>,
    last: Inst,
}

impl Tree {
    pub fn grow(
        packer: &Packer,
        func: &Function,
        values: &Bundle,
        stores: &[Inst],
        last: Inst,
    ) -> Tree {
        let mut tree = Tree { nodes: Vec::new(), stores: stores.to_vec(), last };
        tree.node(packer, func, values, 0);
        tree
    }

    fn node(&mut self, packer: &Packer, func: &Function, values: &Bundle, depth: usize) -> usize {
        if let Some(index) = self.nodes.iter().position(|(known, _)| known == values) {
            return index;
        }
        let is_local = |&value: &Value| {
            func.def_inst(value).is_some_and(|inst| func.block_of(inst) == func.block_of(self.last))
        };
        let is_before = |vector| {
            std::iter::successors(Some(self.last), |&inst| func.previous_inst(inst))
                .take(crate::REACH)
                .any(|inst| Some(inst) == func.def_inst(vector))
        };
        let kind =
            if let Some(&vector) = packer.packed.get(values).filter(|&&vector| is_before(vector)) {
                Kind::Known(vector)
            } else if self.nodes.len() + depth < MOST_NODES
                && values.iter().all(is_local)
                && !is_uniform(values)
            {
                self.load(packer, func, values)
                    .or_else(|| self.op(packer, func, values, depth))
                    .unwrap_or(Kind::Gathered)
            } else {
                Kind::Gathered
            };
        self.nodes.push((values.clone(), kind));
        self.nodes.len() - 1
    }

    fn op(
        &mut self,
        packer: &Packer,
        func: &Function,
        values: &Bundle,
        depth: usize,
    ) -> Option<Kind> {
        let (inst, operands) = alike(func, values)?;
        let (template, ty) = (lanewise_template(func, inst, values), func.ty(values[0]));
        let is_simple = |ty: Type| lane_of(ty).is_ok_and(|lane| lane == ty);
        if !is_simple(ty)
            || !operands.iter().all(|bundle| is_simple(func.ty(bundle[0])))
            || !func.can_speculate(inst)
            || template.opcode == Opcode::IS_CONSTANT
        {
            return None;
        }
        let operation = Operation {
            opcode: template.opcode,
            lane: ty,
            first: func.ty(operands[0][0]),
            is_uniform: is_uniform(operands.last()?),
        };
        let cost =
            packer.costs.of_lanewise(operation, values.len() as u32).ok()?.unwrap_or(Cost(1));
        let operands =
            operands.iter().map(|bundle| self.node(packer, func, bundle, depth + 1)).collect();
        Some(Kind::Op(template, operands, cost))
    }

    fn load(&self, packer: &Packer, func: &Function, values: &Bundle) -> Option<Kind> {
        let View::Load(first) = func.view_of(values[0]) else { return None };
        let (start, size, mut access) =
            (Linear::of(func, first.address), i64::from(func.ty(values[0]).bytes()), first.access);
        for (lane, &value) in (0..).zip(values) {
            let View::Load(load) = func.view_of(value) else { return None };
            let is_next = load.access.is_plain()
                && Linear::of(func, load.address).distance_from(&start) == Some(lane * size);
            let is_next = is_next
                && func.ty(value) != Type::I1
                && packer.can_sink(func, func.def_inst(value)?, self.last, &self.stores);
            access = is_next.then(|| access.merge(load.access))?;
        }
        Some(Kind::Load(first.address, access))
    }

    pub fn pays(&self, packer: &Packer, func: &Function, lane: Type) -> bool {
        let lanes = self.stores.len() as u32;
        let (mut vector, mut scalar) = (Cost(3), Cost(3) * lanes);
        let mut dying = self.stores.clone();
        for (values, kind) in self.nodes.iter().rev() {
            vector += match kind {
                Kind::Known(_) => Cost::FREE,
                Kind::Op(_, _, cost) => *cost,
                Kind::Load(..) => Cost(2),
                Kind::Gathered if values.iter().all(|&value| func.is_zero(value)) => Cost(1),
                Kind::Gathered if values.iter().all(|&value| func.const_bits(value).is_some()) => {
                    Cost(2)
                }
                Kind::Gathered if is_uniform(values) => INSERT + Cost(1),
                Kind::Gathered => INSERT * lanes,
            };
            for &value in values.iter().filter(|_| !matches!(kind, Kind::Gathered)) {
                let Some(inst) = func.def_inst(value) else { continue };
                // What another group will use from this vector is as good as dead.
                let is_lane_wise =
                    |user| func.opcode(user).is_cast() && matches!(kind, Kind::Op(..));
                if !dying.contains(&inst)
                    && func.users(value).all(|user| dying.contains(&user) || is_lane_wise(user))
                {
                    dying.push(inst);
                    scalar += packer.costs.of_inst(func, inst);
                }
            }
        }
        // A wide load stalls if narrow stores have just written its bytes, which is likely for two fields.
        let is_small_copy = lanes == 2 && matches!(self.nodes[..], [(_, Kind::Load(..))]);
        vector < scalar
            && !is_small_copy
            && (lanes * lane.bits() >= 64 || self.as_integer(func).is_some())
    }

    /// Constants that fit an ordinary register, as one integer.
    fn as_integer(&self, func: &Function) -> Option<(Type, u128)> {
        let [(values, Kind::Gathered)] = &self.nodes[..] else { return None };
        let width = func.ty(values[0]).bits();
        let ty = Type::try_int(width * values.len() as u32)
            .filter(|ty| ty.bits() <= func.offset_type().bits())?;
        values
            .iter()
            .rev()
            .try_fold(0, |bits, &value| Some(bits << width | func.const_bits(value)?))
            .map(|bits| (ty, bits))
    }

    pub fn emit(&self, packer: &mut Packer, b: &mut Builder) -> Value {
        if let Some((ty, bits)) = self.as_integer(b) {
            return b.constant(ty, bits);
        }
        let mut vectors: Vec<Value> = Vec::new();
        for (values, kind) in &self.nodes {
            let ty =
                lane_of(b.ty(values[0])).expect("every node has lanes").by(values.len() as u32);
            let vector = match kind {
                Kind::Known(vector) => *vector,
                Kind::Op(template, operands, _) => b.value(
                    *template,
                    &Vec::from_iter(operands.iter().map(|&index| vectors[index])),
                    ty,
                ),
                Kind::Load(address, access) => b.load(ty, *address, *access),
                Kind::Gathered => gather(b, ty, values),
            };
            if !b.is_constant(vector) {
                packer.packed.insert(values.clone(), vector);
            }
            vectors.push(vector);
        }
        vectors[vectors.len() - 1]
    }
}

fn is_uniform(values: &[Value]) -> bool {
    values.iter().all(|&value| value == values[0])
}

fn gather(b: &mut Builder, ty: Type, values: &[Value]) -> Value {
    if is_uniform(values) && b.const_bits(values[0]).is_none() {
        let scalar = b.reinterpret(ty.lane(), values[0]);
        return b.splat(ty, scalar);
    }
    let constants: Vec<u64> =
        values.iter().map(|&value| b.const_bits(value).unwrap_or(0) as u64).collect();
    let mut vector = b.vector(ty, &constants);
    for (lane, &value) in (0..).zip(values) {
        if b.const_bits(value).is_none() {
            let (lane, scalar) = (b.int(Type::I32, lane), b.reinterpret(ty.lane(), value));
            vector = b.insert_lane(vector, lane, scalar);
        }
    }
    vector
}
