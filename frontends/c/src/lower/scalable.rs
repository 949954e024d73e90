//! Tuples of scalable vectors, which are copied and passed member by member.

use super::function::Lowering;
use super::place::Place;
use crate::types::Type;
use passel_sdk::ir::Value;

impl Lowering<'_, '_> {
    fn members(&mut self, tuple: Place) -> Vec<Place> {
        let (member, count) = self.types.tuple(tuple.ty).expect("it is a tuple");
        let size = self.types.size(member);
        (0..count).map(|index| self.subobject(tuple, u64::from(index) * size, member)).collect()
    }

    pub fn load_tuple(&mut self, tuple: Place) -> Vec<Value> {
        self.members(tuple).into_iter().map(|member| self.load(member)).collect()
    }

    /// Takes as many of `values` as the tuple has members.
    pub fn store_tuple(&mut self, tuple: Place, values: impl Iterator<Item = Value>) {
        self.members(tuple)
            .into_iter()
            .zip(values)
            .for_each(|(member, value)| self.store(member, value));
    }

    pub fn is_tuple(&self, ty: Type) -> bool {
        self.types.tuple(ty).is_some()
    }
}
