//! The nodes for loads, the stores, and the checks that let all loads go before all stores.

use super::build::{Built, Grower};
use super::{Indexed, Kind, Node, Packed, Store, Window};
use crate::bundle::lane_of;
use crate::{Address, Logic, Rejection, Role, Stream};
use passel_sdk::analysis::{Affine, Extension, Linear, Term};
use passel_sdk::ir::{Access, Opcode, Type, Value, View};

/// The most elements that one iteration of a strided stream may span.
const WIDEST_STRIDE: i64 = 8;

/// The streams of one window, each with its lane.
type Members<'a> = Vec<(u32, &'a Stream)>;

/// How far `other` is above `stream`, if they are alike and within one stride of each other.
fn offset_in_group(stream: &Stream, other: &Stream) -> Option<i64> {
    let (own, theirs) = (stream.affine()?, other.affine()?);
    let size = i64::from(stream.ty.bytes());
    let distance =
        theirs.start.distance_from(&own.start).filter(|distance| distance % size == 0)?;
    let is_alike = (own.step, stream.ty, stream.is_store(), stream.mask)
        == (theirs.step, other.ty, other.is_store(), other.mask);
    (is_alike && distance.unsigned_abs() < own.step.unsigned_abs()).then_some(distance)
}

impl<'a> Grower<'a> {
    /// The streams that share a window with `stream`, each with its lane, and that window.
    fn group(&self, stream: &Stream) -> Result<(Members<'a>, Window), Rejection> {
        let (affine, size) =
            (stream.affine().ok_or(Rejection::Address)?, i64::from(stream.ty.bytes()));
        let width = affine.step.saturating_abs() / size;
        if affine.step % size != 0
            || !(1..=WIDEST_STRIDE).contains(&width)
            || width > 1 && (affine.step < 0 || stream.mask.is_some() && stream.is_store())
        {
            return Err(Rejection::Address);
        }
        let neighbours = self
            .body
            .streams
            .iter()
            .filter_map(|other| Some((offset_in_group(stream, other)?, other)));
        let neighbours: Vec<(i64, &Stream)> = neighbours.collect();
        let lowest = neighbours.iter().map(|&(offset, _)| offset).min().unwrap_or(0);
        let lanes = neighbours
            .into_iter()
            .map(|(offset, other)| (((offset - lowest) / size) as u32, other));
        let members: Vec<(u32, &Stream)> =
            lanes.filter(|&(lane, _)| i64::from(lane) < width).collect();
        let first = members.iter().map(|(_, member)| member.position).min().unwrap_or(0);
        let accesses = members.iter().map(|(_, member)| self.func.access(member.inst));
        let is_marked = members
            .iter()
            .any(|(_, member)| self.func.opcode(member.inst) == Opcode::SPECULATIVE_LOAD);
        let is_decisive = members.iter().any(|(_, member)| {
            self.func.results(member.inst).any(|value| self.decisive.contains(value))
        });
        let lacks_masks =
            !stream.is_store() && (width > 1 || !self.costs.masks_loads(lane_of(stream.ty)?));
        let window = Window {
            address: Affine {
                start: affine.start.clone().plus(&Linear::constant(lowest), 1),
                step: affine.step,
            },
            access: accesses.reduce(Access::merge).unwrap_or_default(),
            is_speculative: is_marked || stream.mask.is_some() && (is_decisive || lacks_masks),
            is_decisive,
            is_masked: stream.mask.is_some(),
            has_gap: members.iter().all(|&(lane, _)| i64::from(lane) != width - 1),
            exits_before: self.body.early_exits().filter(|exit| exit.position < first).count(),
            lane: lane_of(stream.ty)?,
        };
        Ok((members, window))
    }

    /// Records that a load is used, once it is known to be safe where it will run.
    fn admit(&mut self, stream: &Stream) -> Result<(), Rejection> {
        let func = self.func;
        let is_marked = func.opcode(stream.inst) == Opcode::SPECULATIVE_LOAD
            && stream.affine().is_some_and(|affine| affine.step != 0);
        let is_first = stream.affine().is_some_and(|affine| affine.step == 0)
            && self.body.exits.first().is_none_or(|exit| stream.position < exit.position);
        let is_readable = || stream.is_always_readable(self.cx.declarations(), func, self.body);
        let is_decisive = self.decisive.contains(func.result(stream.inst));
        let is_invariant = stream.affine().is_some_and(|affine| affine.step == 0);
        if is_decisive && is_invariant && stream.mask.is_none() && !is_first && !is_readable() {
            let earlier = self.body.early_exits().filter(|exit| exit.position < stream.position);
            self.graph.late_invariants.push(earlier.count());
            self.loaded.push(stream.inst);
            return Ok(());
        }
        let is_safe = match stream.mask {
            Some(mask) => {
                stream.affine().is_some() && self.is_first_wanted_lane_reached(stream, mask)
            }
            None => is_marked || is_first || is_readable(),
        };
        if is_decisive && !is_safe {
            let is_regular = stream.mask.is_none() && stream.affine().is_some();
            return Err(if is_regular {
                Rejection::UnsafeLoad
            } else {
                Rejection::IrregularExitLoad
            });
        } else if is_invariant && (stream.mask.is_some() || !is_first && !is_readable()) {
            return Err(Rejection::Address);
        }
        self.loaded.push(stream.inst);
        Ok(())
    }

    /// Whether the first lane with `mask` is certain to make a load, if no exit ahead of the load
    /// stops it: the later exits can then only be taken where the load is made.
    fn is_first_wanted_lane_reached(&self, stream: &Stream, mask: Value) -> bool {
        let mut later = self.body.early_exits().filter(|exit| exit.position > stream.position);
        later.all(|exit| Logic::implies(self.func, (exit.condition, exit.leaves_if), mask))
    }

    fn in_address_order(&mut self, node: Node, window: &Window) -> Node {
        if window.address.step < 0 {
            self.add(Kind::Reverse(node), self.lane(node), 1)
        } else {
            node
        }
    }

    fn mask_of(&mut self, stream: &Stream) -> Result<Option<Node>, Rejection> {
        stream.mask.map(|mask| self.node(mask)).transpose()
    }

    /// The whole window of a stream's group, and the stream's lane in it.
    fn window(&mut self, stream: &Stream) -> Result<(Node, u32), Rejection> {
        let (members, window) = self.group(stream)?;
        let lane = members
            .iter()
            .find(|(_, member)| member.inst == stream.inst)
            .map_or(0, |&(lane, _)| lane);
        let same = |(node, data): (Node, &super::NodeData)| match data.kind {
            Kind::Load { window: known, mask: None } => {
                let known = &self.graph.windows[known];
                (!window.is_masked
                    && (&known.address, known.lane) == (&window.address, window.lane))
                    .then_some(node)
            }
            _ => None,
        };
        if let Some(node) = self.graph.nodes.iter().find_map(same) {
            return Ok((node, lane));
        }
        let mask = self.mask_of(stream)?.map(|mask| self.in_address_order(mask, &window));
        let (ty, width) = (window.lane, (window.stride() / i64::from(window.lane.bytes())) as u32);
        self.graph.windows.push(window);
        Ok((self.add(Kind::Load { window: self.graph.windows.len() - 1, mask }, ty, width), lane))
    }

    pub fn load(&mut self, stream: &Stream) -> Built {
        self.admit(stream)?;
        let (lane, access) = (lane_of(stream.ty)?, self.func.access(stream.inst));
        let kind = match &stream.address {
            Address::Affine(affine) if affine.step == 0 => {
                Kind::Broadcast { address: affine.start.clone(), access }
            }
            Address::Affine(affine) => match self.window(stream)? {
                (source, lane) if self.graph.nodes[source].width > 1 => Kind::Pick { source, lane },
                (source, _) if affine.step < 0 => Kind::Reverse(source),
                (source, _) => return self.with_fallback(stream, source),
            },
            Address::Packed { base, counter, .. } => {
                let place = self.packed(base, *counter, 1, access)?;
                Kind::Expand { place, mask: self.mask_of(stream)?.ok_or(Rejection::Address)? }
            }
            Address::Indexed { base, index } => Kind::Gather {
                place: self.indexed(base, *index, access)?,
                mask: self.mask_of(stream)?,
            },
            Address::Irregular => return Err(Rejection::Address),
        };
        let loaded = self.add(kind, lane, 1);
        self.with_fallback(stream, loaded)
    }

    fn with_fallback(&mut self, stream: &Stream, loaded: Node) -> Built {
        match self.func.view(stream.inst) {
            View::MaskedLoad(load) | View::ExpandLoad(load)
                if !self.func.is_undef(load.fallback) =>
            {
                let operands = [self.node(load.mask)?, loaded, self.node(load.fallback)?];
                Ok(self.op(Opcode::SELECT, &operands, self.lane(loaded)))
            }
            _ => Ok(loaded),
        }
    }

    /// One load for a bundle that is a whole group, in order.
    pub fn loads_side_by_side(&mut self, values: &[Value]) -> Result<Option<Node>, Rejection> {
        let stream = |&value: &Value| self.body.stream_of(self.func.def_inst(value)?);
        let Some(streams) = values
            .iter()
            .map(stream)
            .collect::<Option<Vec<&Stream>>>()
            .filter(|streams| streams.len() > 1)
        else {
            return Ok(None);
        };
        let size = i64::from(streams[0].ty.bytes());
        let in_order = (0..)
            .zip(&streams)
            .all(|(lane, other)| offset_in_group(streams[0], other) == Some(lane * size));
        if !in_order
            || streams[0].affine().map(|affine| affine.step) != Some(size * streams.len() as i64)
        {
            return Ok(None);
        }
        streams.iter().try_for_each(|stream| self.admit(stream))?;
        let (window, lane) = self.window(streams[0])?;
        Ok((lane == 0).then_some(window))
    }

    pub fn packed(
        &mut self,
        base: &Linear,
        counter: Term,
        fields: u32,
        access: Access,
    ) -> Result<Packed, Rejection> {
        let index = self.carried_index(counter.value).ok_or(Rejection::Address)?;
        let Role::Counter(role) = self.graph.carried[index].role else {
            return Err(Rejection::Address);
        };
        if !role.flags.contains(counter.extension.needs()) {
            let start = Term { value: self.body.start(self.func, counter.value), ..counter };
            self.graph.checks.forbid_wrap(
                start,
                Some(role.step).filter(|&step| step > 0).ok_or(Rejection::Address)?,
            );
        }
        Ok(Packed { base: base.clone(), counter, fields, index, access })
    }

    fn indexed(
        &mut self,
        base: &Linear,
        index: Term,
        access: Access,
    ) -> Result<Indexed, Rejection> {
        let ty = self.func.ty(index.value);
        if !ty.is_int() || !matches!(index.factor, 1 | 2 | 4 | 8) {
            return Err(Rejection::Address);
        }
        let is_small = index.extension == Extension::Sign && ty.bits() <= 32
            || self.fits(&[index.value], 31, false)
            || ty.bits() < 32;
        let lane = if is_small { Type::I32 } else { self.func.offset_type() };
        let indices = if ty.bits() > lane.bits() {
            self.low(&[index.value], lane)?
        } else {
            self.node(index.value)?
        };
        let indices = self.resize(indices, lane, index.extension == Extension::Sign);
        Ok(Indexed { base: base.clone(), indices, scale: index.factor as u32, access })
    }

    pub fn stores(&mut self) -> Result<(), Rejection> {
        for stream in self.body.streams.iter() {
            let (Some(stored), access) = (stream.stored, self.func.access(stream.inst)) else {
                continue;
            };
            let mask = self.mask_of(stream)?;
            let store = match &stream.address {
                Address::Affine(_) => match self.window_store(stream, mask)? {
                    Some(store) => store,
                    None => continue,
                },
                Address::Packed { .. } => {
                    match self.record_store(stream, mask.ok_or(Rejection::Address)?)? {
                        Some(store) => store,
                        None => continue,
                    }
                }
                Address::Indexed { base, index } => Store::Scatter {
                    place: self.indexed(base, *index, access)?,
                    value: self.node(stored)?,
                    mask,
                },
                Address::Irregular => return Err(Rejection::Address),
            };
            self.graph.stores.push(store);
        }
        Ok(())
    }

    /// The store of a stream's whole group, if it is the group's last.
    fn window_store(
        &mut self,
        stream: &Stream,
        mask: Option<Node>,
    ) -> Result<Option<Store>, Rejection> {
        let (members, window) = self.group(stream)?;
        let width = (window.stride() / i64::from(stream.ty.bytes())) as u32;
        let stored = |lane| {
            members.iter().rfind(|member| member.0 == lane).and_then(|(_, member)| member.stored)
        };
        let values: Vec<Value> = (0..width)
            .map(stored)
            .collect::<Option<_>>()
            .filter(|_| width.is_power_of_two())
            .ok_or(Rejection::StoreGaps)?;
        if self.body.streams.iter().filter(|other| offset_in_group(stream, other).is_some()).count()
            != members.len()
        {
            return Err(Rejection::Dependence);
        } else if members.iter().any(|(_, member)| member.position > stream.position) {
            return Ok(None);
        }
        let value = self.bundle(&values)?;
        let (value, mask) = (
            self.in_address_order(value, &window),
            mask.map(|mask| self.in_address_order(mask, &window)),
        );
        Ok(Some(Store::Window { window, value, mask }))
    }

    pub fn dependences(&mut self) -> Result<(), Rejection> {
        let (func, body) = (self.func, self.body);
        let aliasing = self.cx.analyses().aliasing(self.cx.declarations(), func);
        let streams: Vec<Stream> = body.streams.iter().map(|stream| self.widened(stream)).collect();
        for store in streams.iter().filter(|stream| stream.is_store()) {
            for other in streams.iter().filter(|other| other.inst != store.inst) {
                let is_later = other.position > store.position;
                let is_unit = |stream: &Stream| {
                    stream
                        .affine()
                        .is_some_and(|affine| affine.step.abs() == stream.ty.bytes().into())
                };
                // Whole vectors are stored in program order, which keeps a later store later.
                let keeps_order = other.is_store()
                    && is_later
                    && is_unit(store)
                    && is_unit(other)
                    && store.ty.bytes() == other.ty.bytes()
                    && store.affine().map(|a| a.step) == other.affine().map(|a| a.step);
                let same_record = matches!(store.address, Address::Packed { fields: 2.., .. })
                    && (&store.address, store.ty.bytes()) == (&other.address, other.ty.bytes());
                let same_group =
                    other.is_store() && (same_record || offset_in_group(store, other).is_some());
                if !keeps_order
                    && !same_group
                    && (other.is_store() || self.loaded.contains(&other.inst))
                {
                    self.graph.checks.delay(func, body, &aliasing, store, other, is_later)?;
                }
            }
        }
        Ok(())
    }
}
