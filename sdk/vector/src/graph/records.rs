//! Joins the compressing stores that write the fields of one record.

use super::build::Grower;
use super::{Kind, Node, Store};
use crate::bundle::lane_of;
use crate::{Address, Rejection, Stream};
use passel_sdk::ir::{Access, Opcode, Value};

impl<'a> Grower<'a> {
    /// The stores to the record that `stream` writes a field of, in order of address, if there is
    /// just one for each field.
    fn fields_beside(&self, stream: &Stream) -> Option<Vec<&'a Stream>> {
        let Address::Packed { base, counter, fields } = &stream.address else { return None };
        let size = i64::from(stream.ty.bytes());
        let offset_of = |other: &'a Stream| match &other.address {
            Address::Packed { base: theirs, counter: same, .. }
                if same == counter && other.is_store() && other.ty.bytes() == stream.ty.bytes() =>
            {
                let is_near =
                    |offset: &i64| offset.unsigned_abs() < (size * i64::from(*fields)) as u64;
                let offset = theirs.distance_from(base).filter(is_near)?;
                (*fields > 1 || other.inst == stream.inst).then_some((offset, other))
            }
            _ => None,
        };
        let mut found: Vec<(i64, &Stream)> =
            self.body.streams.iter().filter_map(offset_of).collect();
        found.sort_by_key(|&(offset, _)| offset);
        let is_whole = found.len() == *fields as usize
            && found.windows(2).all(|pair| pair[1].0 - pair[0].0 == size);
        is_whole.then(|| found.into_iter().map(|(_, member)| member).collect())
    }

    /// `stream`, or if it writes a field, as though it wrote the whole record.
    pub fn widened(&self, stream: &Stream) -> Stream {
        let first = self.fields_beside(stream).map_or(stream, |members| members[0]);
        Stream { address: first.address.clone(), ..stream.clone() }
    }

    /// The store of a stream's whole record, if it is the last to write to it.
    pub fn record_store(
        &mut self,
        stream: &Stream,
        mask: Node,
    ) -> Result<Option<Store>, Rejection> {
        let members = self.fields_beside(stream).ok_or(Rejection::StoreGaps)?;
        let Address::Packed { base, counter, fields } = &members[0].address else {
            unreachable!("fields are packed")
        };
        if members.iter().any(|member| member.position > stream.position) {
            return Ok(None);
        }
        let accesses = members.iter().map(|member| self.func.access(member.inst));
        let place = self.packed(
            base,
            *counter,
            *fields,
            accesses.reduce(Access::merge).unwrap_or_default(),
        )?;
        let mut values: Vec<Value> = members.iter().filter_map(|member| member.stored).collect();
        values.resize(values.len().next_power_of_two(), values[0]);
        Ok(Some(Store::Compress { place, value: self.side_by_side(&values)?, mask }))
    }

    /// Like a bundle, but of values that need only be of one size.
    fn side_by_side(&mut self, values: &[Value]) -> Result<Node, Rejection> {
        let ty = self.func.ty(values[0]);
        if values.iter().all(|&value| self.func.ty(value) == ty) {
            return self.bundle(values);
        }
        let lane = lane_of(ty)?.as_int();
        let as_bits = |&value: &Value| {
            let node = self.node(value)?;
            Ok(if self.lane(node) == lane { node } else { self.op(Opcode::BITCAST, &[node], lane) })
        };
        let members = values.iter().map(as_bits).collect::<Result<_, Rejection>>()?;
        Ok(self.add(Kind::Interleave(members), lane, values.len() as u32))
    }
}
