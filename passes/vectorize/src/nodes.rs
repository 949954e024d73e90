//! The code of the graph's nodes, each made once in a step, when it is first needed.

use crate::step::Step;
use passel_sdk::analysis::Affine;
use passel_sdk::ir::operands::Gather;
use passel_sdk::ir::{Access, Builder, Flags, Type, Value};
use passel_sdk_vector::graph::{Kind, Node, Window};
use std::cmp::Ordering;

impl Step<'_> {
    pub fn value(&mut self, b: &mut Builder, node: Node) -> Value {
        if self.values[node].is_none() {
            self.values[node] = Some(self.emit(b, node));
        }
        self.values[node].expect("it was just made")
    }

    fn emit(&mut self, b: &mut Builder, node: Node) -> Value {
        let graph = self.frame.graph;
        let (data, lanes) = (&graph.nodes[node], self.lanes as i32);
        let ty = self.frame.costs.vector(data.lane, self.lanes * data.width);
        match data.kind {
            Kind::Uniform(ref values) => uniform(b, ty, values),
            Kind::Constant(bits) => b.constant(ty, bits),
            Kind::Ramp(ref affine) => self.ramp(b, ty, affine),
            Kind::Op(template, ref operands) => {
                let operands: Vec<Value> =
                    operands.iter().map(|&operand| self.value(b, operand)).collect();
                b.value(template, &operands, ty)
            }
            Kind::Call(ref name, ref arguments) => self.call(b, name, arguments, ty),
            Kind::Lookup { table, index } => {
                let (table, index) =
                    (b.vector(Type::I8.by(16), &table.map(u64::from)), self.value(b, index));
                b.table_lookup(ty, table, index)
            }
            Kind::Load { window, mask } => self.load(b, &graph.windows[window], ty, mask),
            Kind::Broadcast { ref address, access } => {
                let pointer = b.pointer_type();
                let address = address.emit(b, pointer);
                let scalar = b.load(data.lane, address, access);
                b.splat(ty, scalar)
            }
            Kind::Expand { ref place, mask } => {
                let (mask, zero) = (self.active_or_all(b, Some(mask)), b.zero(ty));
                let address = self.frame.packed_address(
                    b,
                    self.entered,
                    place,
                    self.parts[place.index],
                    data.lane,
                );
                b.expand_load(address, mask, zero, place.access)
            }
            Kind::Gather { ref place, mask } => {
                let (indices, mask, fallback) =
                    (self.value(b, place.indices), self.active_or_all(b, mask), b.zero(ty));
                let pointer = b.pointer_type();
                let base = place.base.emit(b, pointer);
                b.gather(Gather {
                    base,
                    indices,
                    mask,
                    fallback,
                    scale: place.scale,
                    access: place.access,
                })
            }
            Kind::Pick { source, lane } => {
                let (width, source) = (graph.nodes[source].width as i32, self.value(b, source));
                b.shuffle(
                    source,
                    source,
                    &Vec::from_iter((0..lanes).map(|iteration| iteration * width + lane as i32)),
                )
            }
            Kind::Interleave(ref members) => {
                let (count, members) = (
                    members.len() as i32,
                    members.iter().map(|&member| self.value(b, member)).collect(),
                );
                let all = concatenate(b, members);
                b.shuffle(
                    all,
                    all,
                    &Vec::from_iter(
                        (0..lanes * count).map(|lane| lane % count * lanes + lane / count),
                    ),
                )
            }
            Kind::Reverse(source) => {
                let source = self.value(b, source);
                b.reverse(source)
            }
            Kind::Partial(index) => self.parts[index],
            Kind::Previous { index, next } => {
                let (previous, next) = (uniform(b, ty, &[self.parts[index]]), self.value(b, next));
                b.shuffle(previous, next, &Vec::from_iter(lanes - 1..2 * lanes - 1))
            }
        }
    }

    fn call(&mut self, b: &mut Builder, name: &str, arguments: &[Node], ty: Type) -> Value {
        let costs = self.frame.costs;
        let piece = ty.with_lanes(costs.call_lanes(ty.lane(), self.lanes));
        let name = costs.target.vectors().vector_function(name, piece, arguments.len());
        let name = name.expect("the graph has a cost");
        let arguments: Vec<Value> = arguments.iter().map(|&node| self.value(b, node)).collect();
        // The functions are harmless for any argument, so no lane needs to be left out.
        let mask = piece.is_scalable().then(|| b.constant(piece.with_lane(Type::I1), 1));
        let results = (0..self.lanes.div_ceil(piece.lanes())).map(|number| {
            let parts = arguments.iter().map(|&whole| part_of(b, piece, whole, number));
            let parts: Vec<Value> = parts.chain(mask).collect();
            let call = b.call_runtime(&name, &parts, &[piece]);
            b.set_flags(call, Flags::CONST);
            b.result(call)
        });
        let results = results.collect();
        let all = concatenate(b, results);
        part_of(b, ty, all, 0)
    }

    pub fn ramp(&self, b: &mut Builder, ty: Type, affine: &Affine) -> Value {
        let first = affine.emit_at(b, ty.lane(), self.index);
        let lanes = b.iota(ty);
        let steps = b.scale(lanes, affine.step);
        let first = b.splat(ty, first);
        b.add(first, steps)
    }

    /// Loads what can be loaded, and commits no lane past that.
    fn load_until_fault(
        &mut self,
        b: &mut Builder,
        window: &Window,
        address: Value,
        limit: Value,
    ) -> Value {
        let reached =
            self.exits.filter(|_| window.exits_before > 0).map(|exits| b.mask_before(exits));
        let wanted = reached.map_or(limit, |reached| b.and(limit, reached));
        let (value, read) =
            b.first_faulting_load(self.vector(window.lane), address, wanted, window.access);
        self.limit = Some(reached.map_or(read, |_| {
            let failed = b.xor(wanted, read);
            let before = b.mask_before(failed);
            b.and(limit, before)
        }));
        value
    }

    /// Lanes of a conditional load, of which the scalar loop makes at least the first.
    fn wanted_for_certain(&mut self, b: &mut Builder, window: &Window, mask: Node) -> Value {
        let is_backward = window.address.step < 0;
        let wanted = self.active(b, Some(mask), is_backward).expect("it has a mask");
        if !window.is_decisive {
            return wanted;
        }
        let (wanted, ty) = (if is_backward { b.reverse(wanted) } else { wanted }, b.ty(wanted));
        let bounds = [
            self.exits.map(|exits| b.mask_before(exits)),
            self.remaining.map(|count| b.mask_prefix(ty, count)),
        ];
        bounds.into_iter().flatten().fold(wanted, |wanted, bound| b.and(wanted, bound))
    }

    /// A window's elements; padded to a power of two, if its stride is not one.
    fn load(&mut self, b: &mut Builder, window: &Window, ty: Type, mask: Option<Node>) -> Value {
        let (mut address, mut access) = (self.address(b, window), window.access);
        if let Some(mask) = mask.filter(|_| window.is_conditional()) {
            let (wanted, waste) =
                (self.wanted_for_certain(b, window, mask), self.frame.waste_address(b));
            let is_wanted = b.mask_any(wanted);
            (address, access) = (b.select(is_wanted, address, waste), Access::default());
        } else if let Some(limit) = self.limit.filter(|_| window.is_speculative && ty.is_scalable())
        {
            return self.load_until_fault(b, window, address, limit);
        } else if (mask.is_some() || ty.is_scalable() || window.is_loaded_masked(self.frame.costs))
            && let Some(mask) = self.active(b, mask, window.address.step < 0)
        {
            let zero = b.zero(ty);
            return b.masked_load(address, mask, zero, window.access);
        }
        let may_overhang = window.is_speculative
            || window.has_gap
            || !ty.is_scalable()
                && [self.frame.plan.careful_lanes, self.frame.plan.short_lanes]
                    .contains(&self.lanes);
        let piece = if ty.lanes().is_power_of_two() { ty } else { ty.with_lanes(self.lanes) };
        let pieces = (0..ty.lanes() / piece.lanes()).map(|number| {
            let address = b.ptradd_imm(address, (number * piece.bytes()).into());
            if may_overhang {
                b.speculative_load(piece, address, access)
            } else {
                b.load(piece, address, access)
            }
        });
        let pieces = pieces.collect();
        concatenate(b, pieces)
    }
}

/// `values` in turn, each converted to the lane of `ty`.
pub fn uniform(b: &mut Builder, ty: Type, values: &[Value]) -> Value {
    let mut convert = |value: Value| {
        let own = b.ty(value);
        let value = if own.is_pointer() { b.ptrtoint(own.as_int(), value) } else { value };
        b.resize(ty.lane(), value, false)
    };
    let values: Vec<Value> = values.iter().map(|&value| convert(value)).collect();
    if let Some(bits) =
        values.iter().map(|&value| b.const_bits(value)).collect::<Option<Vec<u128>>>()
    {
        if let [bits] = bits[..] {
            return b.constant(ty, bits);
        }
        return b.vector(
            ty,
            &Vec::from_iter(bits.iter().cycle().take(ty.lanes() as usize).map(|&bits| bits as u64)),
        );
    }
    let mut vector = b.splat(ty, values[0]);
    for (position, &value) in values.iter().enumerate().skip(1) {
        let blend = (0..ty.lanes() as usize).map(|lane| if lane % values.len() == position { lane + ty.lanes() as usize } else { lane } as i32);
        let other = b.splat(ty, value);
        vector = b.shuffle(vector, other, &Vec::from_iter(blend));
    }
    vector
}

fn concatenate(b: &mut Builder, mut vectors: Vec<Value>) -> Value {
    while vectors.len() > 1 {
        let ty = b.ty(vectors[0]);
        let join = |pair: &[Value]| {
            let second = pair.get(1).copied().unwrap_or_else(|| b.undef(ty));
            b.concat(ty.with_lanes(2 * ty.lanes()), pair[0], second)
        };
        vectors = vectors.chunks(2).map(join).collect();
    }
    vectors[0]
}

/// Part `number` of `whole`, which is repeated if it is shorter than a `ty`.
pub fn part_of(b: &mut Builder, ty: Type, whole: Value, number: u32) -> Value {
    let lanes = b.ty(whole).lanes();
    match ty.lanes().cmp(&lanes) {
        Ordering::Less => b.extract_part(ty, whole, number),
        Ordering::Equal => whole,
        Ordering::Greater => b.shuffle(
            whole,
            whole,
            &Vec::from_iter((0..ty.lanes()).map(|lane| (lane % lanes) as i32)),
        ),
    }
}
