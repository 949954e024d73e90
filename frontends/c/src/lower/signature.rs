//! C's parameter and result types as the IR describes them to a target.

use crate::types::{Length, Member, RESTRICT, Type, TypeKind, Types};
use passel_sdk::ir::{self, Aggregate, Field, Param, ParamFlags, Signature};

impl Types {
    /// `fixed` is the number of named parameters of a variadic function.
    pub(super) fn lower_signature(
        &self,
        declared: &crate::types::Signature,
        parameters: impl Iterator<Item = Type>,
        fixed: Option<usize>,
    ) -> Signature {
        let (result, interface) = (declared.result, declared.interface);
        let mut signature = Signature { interface, ..Signature::default() };
        // A tuple travels as its members.
        let lower = |ty| {
            let (member, count) = self.tuple(ty).unwrap_or((ty, 1));
            std::iter::repeat_n(self.lower_parameter(member), count as usize)
        };
        if self.is_returned_in_memory(result) {
            let param = self.lower_parameter(result);
            let flags = param.flags | ParamFlags::RESULT;
            signature.params.push(Param { flags, ..param });
        } else if !self.is_void(result) {
            signature.results.extend(lower(result));
        }
        let mut parameters = parameters.map(|ty| self.as_passed(ty));
        signature.params.extend(parameters.by_ref().take(fixed.unwrap_or(0)).flat_map(lower));
        signature.fixed = fixed.map(|_| signature.params.len() as u32).into();
        signature.params.extend(parameters.flat_map(lower));
        signature
    }

    pub(super) fn is_returned_in_memory(&self, ty: Type) -> bool {
        self.is_aggregate(ty) && !self.is_scalable(ty)
    }

    /// A transparent union is passed as its first member.
    pub(super) fn as_passed(&self, ty: Type) -> Type {
        let first = self
            .record(ty)
            .filter(|record| record.is_transparent)
            .and_then(|record| record.members.first());
        first
            .map(|member| member.ty)
            .filter(|&first| !self.is_aggregate(first) && self.size(first) == self.size(ty))
            .unwrap_or(ty)
    }

    pub(super) fn lower_parameter(&self, ty: Type) -> Param {
        if !self.is_aggregate(ty) {
            let extension = if self.is_signed(ty) { ParamFlags::SEXT } else { ParamFlags::ZEXT };
            let flags = extension.when(self.is_integer(ty) && self.bits(ty) <= 32)
                | ParamFlags::RESTRICT.when(ty.has(RESTRICT));
            return Param { flags, ..Param::new(self.ir(ty)) };
        }
        let (size, align) = (self.size(ty), self.align(self.plain(ty)));
        let of_member = |member: &Member| {
            member.align.max(member.bit_field.map_or(1, |_| self.align(member.ty)))
        };
        let member_align = (self.record(ty))
            .map_or(align, |record| record.members.iter().map(of_member).fold(1, u32::max));
        let is_complex = self.is_complex(ty);
        let mut aggregate =
            Aggregate { size, align, member_align, is_complex, ..Aggregate::default() };
        let is_spread_pair = || size <= 2 * u64::from(align) && self.count_scalars(ty) <= 2;
        if size <= Aggregate::LARGEST_LISTED || is_spread_pair() {
            self.list_fields(ty, 0, &mut aggregate);
        }
        let has_float = aggregate.fields.iter().any(|field| field.ty.is_float());
        let mut flags = ParamFlags::MANY_MEMBERS.when(has_float && self.count_scalars(ty) > 2);
        if has_float || aggregate.fields.iter().any(|field| field.ty.is_vector()) {
            flags |= self.empty_arrays(ty);
        }
        Param {
            aggregate: Some(aggregate).into(),
            flags,
            ..Param::new(self.ir(Type::VOID_POINTER))
        }
    }

    /// They take no room, but some ABIs pass an aggregate differently for them.
    fn empty_arrays(&self, ty: Type) -> ParamFlags {
        match self.kind(ty) {
            TypeKind::Array(_, Length::Unknown) => ParamFlags::FLEXIBLE_ARRAY,
            TypeKind::Array(_, Length::Fixed(0)) => ParamFlags::EMPTY_ARRAY,
            TypeKind::Array(element, _) => self.empty_arrays(element),
            TypeKind::Record(id) if self.size(ty) > 0 => (self.records[id].members.iter())
                .fold(ParamFlags::NONE, |all, member| all | self.empty_arrays(member.ty)),
            _ => ParamFlags::NONE,
        }
    }

    fn count_scalars(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            _ if self.size(ty) == 0 => 0,
            TypeKind::Complex(_) => 2,
            TypeKind::Array(element, Length::Fixed(length)) => length * self.count_scalars(element),
            TypeKind::Record(id) => (self.records[id].members.iter())
                .filter(|member| member.bit_field.is_none_or(|field| field.width > 0))
                .map(|member| self.count_scalars(member.ty))
                .sum(),
            _ => 1,
        }
    }

    fn list_fields(&self, ty: Type, offset: u64, out: &mut Aggregate) {
        let mut repeat = |element: Type, count: u64| {
            (0..count).for_each(|index| {
                self.list_fields(element, offset + index * self.size(element), out)
            })
        };
        match self.kind(ty) {
            _ if self.size(ty) == 0 => {}
            TypeKind::Complex(part) => repeat(part, 2),
            TypeKind::BitInt(..) if self.is_limbed(ty) => {
                repeat(Type::LONG, self.size(ty) / self.size(Type::LONG))
            }
            TypeKind::Array(element, Length::Fixed(length)) => repeat(element, length),
            TypeKind::Record(id) => {
                out.has_union |= self.records[id].is_union;
                for member in &self.records[id].members {
                    match member.bit_field {
                        None => self.list_fields(member.ty, offset + member.offset, out),
                        Some(field) if field.width == 0 => {}
                        Some(field) => {
                            let bytes = u64::from(field.shift) / 8
                                ..(u64::from(field.shift) + u64::from(field.width)).div_ceil(8);
                            bytes.for_each(|byte| {
                                add_field(out, offset + member.offset + byte, ir::Type::I8)
                            });
                        }
                    }
                }
            }
            _ => add_field(out, offset, self.ir(ty)),
        }
    }
}

fn add_field(aggregate: &mut Aggregate, offset: u64, ty: ir::Type) {
    let field = Field { offset: offset as u32, ty };
    if !aggregate.fields.contains(&field) {
        aggregate.fields.push(field);
    }
}
