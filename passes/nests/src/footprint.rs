//! The memory that an access covers over a whole nest, and the tests that keep two accesses apart.

use crate::source::Source;
use crate::stage::Point;
use passel_sdk::analysis::{Extension, Inductions, Linear, MemoryRef, Term};
use passel_sdk::ir::{Builder, Function, Inst, IntCC, Opcode, Value, View};

/// How a value moves: linearly in both directions.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// From one column to the next.
    pub stride: i64,
    pub has_rows: bool,
}

/// An access whose address has a [`Motion`].
#[derive(Clone, Copy)]
pub struct Footprint {
    pub memory: MemoryRef,
    pub is_store: bool,
    pub motion: Motion,
}

pub fn touched(func: &Function, access: Inst) -> MemoryRef {
    MemoryRef::read_by(func, access)
        .or(MemoryRef::written_by(func, access))
        .expect("it is an access")
}

impl Footprint {
    pub fn of(func: &Function, source: &Source, access: Inst) -> Option<Footprint> {
        let memory = touched(func, access);
        let motion = motion(func, source, &Linear::of(func, memory.address))?;
        let is_store = func.opcode(access) == Opcode::STORE;
        source.is_recomputable(func, memory.address).then_some(Footprint {
            memory,
            is_store,
            motion,
        })
    }

    pub fn is_contiguous(&self) -> bool {
        self.motion.stride.unsigned_abs() == self.memory.size
    }
}

fn motion(func: &Function, source: &Source, sum: &Linear) -> Option<Motion> {
    sum.terms.iter().try_fold(Motion::default(), |total, &term| {
        let own = motion_of_term(func, source, term)?;
        let stride = total.stride.checked_add(own.stride.checked_mul(term.factor)?)?;
        Some(Motion { stride, has_rows: total.has_rows || own.has_rows })
    })
}

fn motion_of_term(
    func: &Function,
    source: &Source,
    Term { value, extension, .. }: Term,
) -> Option<Motion> {
    let inner = |value| motion(func, source, &Linear::extended(func, value, extension));
    if source.is_invariant(func, value) {
        Some(Motion::default())
    } else if let Some(variable) = source.outer.inductions.get(value) {
        Some(Motion {
            stride: Inductions::extended_step(func, variable, extension)?,
            has_rows: false,
        })
    } else if let Some(walk) = source.walk(value) {
        // Only a parameter that does not wrap has a step once it is extended.
        source.step_of(func, Linear::extended(func, walk.carried.next, extension), value)?;
        let start = inner(walk.carried.start)
            .filter(|start| start.stride == 0 || extension == Extension::None)?;
        Some(Motion { has_rows: true, ..start })
    } else if let View::Mul(product) = func.view_of(value) {
        let (lhs, rhs) = (inner(product.lhs)?, inner(product.rhs)?);
        let is_linear = lhs.stride == 0 && rhs.stride == 0 && !(lhs.has_rows && rhs.has_rows);
        (is_linear && func.flags_of(value).contains(extension.needs()))
            .then_some(Motion { stride: 0, has_rows: lhs.has_rows || rhs.has_rows })
    } else {
        None
    }
}

/// Numbers of columns and rows, as offsets.
#[derive(Clone, Copy)]
pub struct Extent {
    pub columns: Value,
    pub rows: Value,
    /// The most columns in a strip.
    pub strip: Value,
}

/// A footprint as addresses.
struct Area {
    first: Value,
    /// From the first row to the second.
    row_step: Value,
    low: Value,
    high: Value,
}

impl Footprint {
    fn emit_area(&self, b: &mut Builder, source: &Source, extent: Extent) -> Area {
        let (ty, zero, one) = (b.offset_type(), b.offset(0), b.offset(1));
        let [last_row, last_column] = [extent.rows, extent.columns].map(|count| b.sub(count, one));
        let [first, second, last] = [zero, one, last_row].map(|row| {
            let address = Point::speculative(source, zero, row).fetch(b, self.memory.address);
            b.ptrtoint(ty, address)
        });
        let across = b.scale(last_column, self.motion.stride);
        let (mut low, mut high) = (b.umin(first, last), b.umax(first, last));
        let far_side = if self.motion.stride < 0 { &mut low } else { &mut high };
        *far_side = b.add(*far_side, across);
        let high = b.binary_imm(Opcode::ADD, high, self.memory.size as i64);
        Area { first, row_step: b.sub(second, first), low, high }
    }

    /// Whether no column of a strip has a byte of `self` that another column has of `other`. With
    /// `may_share`, one column may have the same bytes of both.
    pub fn emit_is_apart(
        &self,
        b: &mut Builder,
        source: &Source,
        other: &Footprint,
        extent: Extent,
        may_share: bool,
    ) -> Value {
        let [ours, theirs] = [self, other].map(|footprint| footprint.emit_area(b, source, extent));
        let (below, above) =
            (b.icmp(IntCC::Ule, ours.high, theirs.low), b.icmp(IntCC::Ule, theirs.high, ours.low));
        let disjoint = b.or(below, above);
        let stride = self.motion.stride;
        if !may_share
            || stride != other.motion.stride
            || stride.unsigned_abs() < self.memory.size.max(other.memory.size)
        {
            return disjoint;
        }
        // Both are then in one grid, whose rows are at least as long as a strip.
        let distance = b.sub(ours.first, theirs.first);
        let in_step = if self.motion.has_rows || other.motion.has_rows {
            let (row, width) = (b.abs(ours.row_step), b.scale(extent.strip, stride.wrapping_abs()));
            let (distance, divisor) = (b.abs(distance), b.binary_imm(Opcode::UMAX, row, 1));
            let rest = b.urem(distance, divisor);
            let tests = [b.icmp(IntCC::Uge, row, width), b.icmp_imm(IntCC::Eq, rest, 0)];
            tests
                .into_iter()
                .fold(b.icmp(IntCC::Eq, ours.row_step, theirs.row_step), |all, test| {
                    b.and(all, test)
                })
        } else {
            b.icmp_imm(IntCC::Eq, distance, 0)
        };
        b.or(disjoint, in_step)
    }
}
