//! C types: handles with their qualifiers in the low bits, over one table.

pub mod byte_order;
mod describe;
mod layout;
mod relate;

pub use layout::{BitField, Field};

use crate::ast::LocalId;
use crate::dialect::Dialect;
use crate::names::Name;
use passel_sdk::ir;
use passel_sdk::table::Table;
use passel_sdk::target::{CAbi, IntegerRank, Layout};
use rustc_hash::FxHashMap;

passel_sdk::handle! {
    /// A struct or union.
    RecordId
}
passel_sdk::handle! {
    /// An enumeration.
    EnumId
}
passel_sdk::handle! {
    /// A function's result and parameter types.
    SignatureId
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type(u32);

pub type Qualifiers = u32;
pub const CONST: Qualifiers = 1;
pub const VOLATILE: Qualifiers = 2;
pub const RESTRICT: Qualifiers = 4;
pub const ATOMIC: Qualifiers = 8;

impl Type {
    // In the order in which `Types::new` makes them. Each unsigned type follows its signed one.
    pub const VOID: Type = Type::at(0);
    pub const BOOL: Type = Type::at(1);
    pub const CHAR: Type = Type::at(2);
    pub const SCHAR: Type = Type::at(3);
    pub const UCHAR: Type = Type::at(4);
    pub const SHORT: Type = Type::at(5);
    pub const USHORT: Type = Type::at(6);
    pub const INT: Type = Type::at(7);
    pub const UINT: Type = Type::at(8);
    pub const LONG: Type = Type::at(9);
    pub const ULONG: Type = Type::at(10);
    pub const LONG_LONG: Type = Type::at(11);
    pub const ULONG_LONG: Type = Type::at(12);
    pub const INT128: Type = Type::at(13);
    pub const UINT128: Type = Type::at(14);
    pub const FLOAT16: Type = Type::at(15);
    pub const FLOAT: Type = Type::at(16);
    pub const DOUBLE: Type = Type::at(17);
    pub const LONG_DOUBLE: Type = Type::at(18);
    pub const FLOAT128: Type = Type::at(19);
    pub const VOID_POINTER: Type = Type::at(20);

    const fn at(index: usize) -> Type {
        Type((index as u32) << 4)
    }

    #[inline]
    fn index(self) -> usize {
        (self.0 >> 4) as usize
    }

    /// An array has none: they belong to its elements.
    #[inline]
    pub fn qualifiers(self) -> Qualifiers {
        self.0 & 15
    }

    #[inline]
    pub fn has(self, qualifiers: Qualifiers) -> bool {
        self.0 & qualifiers != 0
    }

    #[inline]
    pub fn without(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 & !qualifiers)
    }

    #[inline]
    pub fn unqualified(self) -> Type {
        self.without(15)
    }

    /// Orders the built-in arithmetic types as the usual conversions prefer them.
    pub fn precedence(self) -> usize {
        self.index()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    Void,
    /// With the built-in type that it is.
    Integer(Type),
    /// Its width, and whether it is signed.
    BitInt(u32, bool),
    Float(Type),
    Complex(Type),
    Pointer(Type),
    Array(Type, Length),
    Vector(Type, u32),
    /// So many scalable vectors of an element. Those of `_Bool` and of `void` are predicates.
    Scalable(Type, u32),
    Function(SignatureId),
    Record(RecordId),
    Enum(EnumId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Length {
    Unknown,
    Fixed(u64),
    /// Held in a hidden variable, which is set where the type is written.
    Variable(LocalId),
}

#[derive(Clone, Copy)]
struct TypeData {
    kind: TypeKind,
    /// The same type without the attributes of a typedef.
    plain: Type,
    /// From a typedef's `aligned`; otherwise 0.
    align: u32,
    may_alias: bool,
    /// `VOID` unless a value of this type is one IR value.
    ir: ir::Type,
}

#[derive(Clone)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    pub has_prototype: bool,
    pub interface: ir::Interface,
}

impl Signature {
    pub fn prototype(result: Type, parameters: Vec<Type>) -> Signature {
        let interface = ir::Interface::NONE;
        Signature { result, parameters, is_variadic: false, has_prototype: true, interface }
    }
}

#[derive(Default)]
pub struct Record {
    pub tag: Option<Name>,
    pub is_union: bool,
    pub is_complete: bool,
    pub is_defined: bool,
    pub is_transparent: bool,
    pub may_alias: bool,
    pub has_const_member: bool,
    pub members: Vec<Member>,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy)]
pub struct Member {
    /// `EMPTY` for an unnamed bit-field or an anonymous struct or union.
    pub name: Name,
    pub ty: Type,
    /// In bytes; for a bit-field, of the storage through which it is reached.
    pub offset: u64,
    pub align: u32,
    pub bit_field: Option<BitField>,
    /// It has a place, but is in a byte order that cannot be read or written.
    pub is_unreachable: bool,
}

pub struct Enum {
    pub tag: Option<Name>,
    /// `None` until it is complete.
    pub underlying: Option<Type>,
    pub is_defined: bool,
}

pub struct Types {
    data: Vec<TypeData>,
    interned: FxHashMap<TypeKind, Type>,
    pub signatures: Table<SignatureId, Signature>,
    pub records: Table<RecordId, Record>,
    pub enums: Table<EnumId, Enum>,
    /// The member that has this name, or the anonymous member that holds it.
    pub members_by_name: FxHashMap<(RecordId, Name), u32>,
    /// Of each built-in type.
    layouts: Vec<Layout>,
    char_is_signed: bool,
    pub abi: &'static CAbi,
    pub size_t: Type,
    pub ptrdiff_t: Type,
    pub int64_t: Type,
    pub wchar_t: Type,
}

impl Types {
    pub fn new(abi: &'static CAbi, dialect: &Dialect) -> Types {
        let signed = |rank| match rank {
            IntegerRank::INT => Type::INT,
            IntegerRank::LONG => Type::LONG,
            _ => Type::LONG_LONG,
        };
        let mut types = Types {
            data: Vec::new(),
            interned: FxHashMap::default(),
            signatures: Table::default(),
            records: Table::default(),
            enums: Table::default(),
            members_by_name: FxHashMap::default(),
            layouts: Vec::new(),
            char_is_signed: dialect.char_is_signed.unwrap_or(abi.char_is_signed),
            abi,
            size_t: Type::at(signed(abi.size_rank).index() + 1),
            ptrdiff_t: signed(abi.size_rank),
            int64_t: signed(abi.int64_rank),
            wchar_t: if abi.wchar_is_signed { Type::INT } else { Type::UINT },
        };
        let natural = Layout::natural;
        types.add_built_in(|_| TypeKind::Void, natural(1), ir::Type::VOID);
        for layout in
            [natural(1), natural(1), natural(2), natural(4), abi.long, abi.long_long, natural(16)]
        {
            for _ in 0..2 {
                types.add_built_in(TypeKind::Integer, layout, ir::Type::int(layout.size * 8));
            }
        }
        types.add_built_in(TypeKind::Float, natural(2), ir::Type::F16);
        types.add_built_in(TypeKind::Float, natural(4), ir::Type::F32);
        types.add_built_in(TypeKind::Float, abi.double, ir::Type::F64);
        types.add_built_in(TypeKind::Float, abi.long_double, abi.long_double_format);
        types.add_built_in(TypeKind::Float, natural(16), ir::Type::F128);
        types.pointer(Type::VOID);
        types
    }

    fn add_built_in(&mut self, kind: fn(Type) -> TypeKind, layout: Layout, ir: ir::Type) {
        let plain = Type::at(self.data.len());
        self.data.push(TypeData { kind: kind(plain), plain, align: 0, may_alias: false, ir });
        self.layouts.push(layout);
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        let fresh = Type::at(self.data.len());
        let ty = *self.interned.entry(kind).or_insert(fresh);
        if ty == fresh {
            let ir = match kind {
                TypeKind::Pointer(_) if self.abi.pointer.size == 4 => ir::Type::PTR32,
                TypeKind::Pointer(_) => ir::Type::PTR,
                TypeKind::Vector(element, lanes) if self.bits(element) == 128 => {
                    ir::Type::I64.by(2 * lanes)
                }
                TypeKind::Vector(element, lanes) => self.ir(element).by(lanes),
                TypeKind::Scalable(Type::BOOL | Type::VOID, 1) => ir::Type::I1.by_scalable(16),
                // Only assembly looks at the lanes.
                TypeKind::Scalable(_, 1) => ir::Type::I8.by_scalable(16),
                TypeKind::BitInt(width, _) if width <= 8 * self.abi.bit_int_chunk => {
                    ir::Type::int(width.next_power_of_two().max(8))
                }
                _ => ir::Type::VOID,
            };
            self.data.push(TypeData { kind, plain: fresh, align: 0, may_alias: false, ir });
        }
        ty
    }

    pub fn pointer(&mut self, target: Type) -> Type {
        self.intern(TypeKind::Pointer(target))
    }

    /// Makes its counterpart too, for [`Types::unsigned`].
    pub fn bit_int(&mut self, width: u32, is_signed: bool) -> Type {
        self.intern(TypeKind::BitInt(width, false));
        self.intern(TypeKind::BitInt(width, is_signed))
    }

    pub fn array(&mut self, element: Type, length: u64) -> Type {
        self.intern(TypeKind::Array(element, Length::Fixed(length)))
    }

    pub fn function(&mut self, signature: Signature) -> Type {
        let id = self.signatures.push(signature);
        self.intern(TypeKind::Function(id))
    }

    /// The type as a typedef with `aligned` (unless 0) or `may_alias` makes it.
    pub fn with_attributes(&mut self, ty: Type, align: u32, may_alias: bool) -> Type {
        let old = self.data[ty.index()];
        self.data.push(TypeData {
            align: if align == 0 { old.align } else { align },
            may_alias: old.may_alias || may_alias,
            ..old
        });
        Type(Type::at(self.data.len() - 1).0 | ty.qualifiers())
    }

    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match self.kind(ty) {
            _ if qualifiers == 0 => ty,
            TypeKind::Array(element, length) => {
                let element = self.qualified(element, qualifiers);
                let array = self.intern(TypeKind::Array(element, length));
                let TypeData { align, may_alias, .. } = self.data[ty.index()];
                if align == 0 && !may_alias {
                    array
                } else {
                    self.with_attributes(array, align, may_alias)
                }
            }
            TypeKind::Function(_) => ty,
            _ => Type(ty.0 | qualifiers),
        }
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.data[ty.index()].kind
    }

    /// Without qualifiers or a typedef's attributes.
    #[inline]
    pub fn plain(&self, ty: Type) -> Type {
        self.data[ty.index()].plain
    }

    pub fn may_alias(&self, ty: Type) -> bool {
        self.data[ty.index()].may_alias || self.record(ty).is_some_and(|record| record.may_alias)
    }

    /// `VOID` for a type whose values live in memory.
    #[inline]
    pub fn ir(&self, ty: Type) -> ir::Type {
        let data = &self.data[ty.index()];
        match data.kind {
            TypeKind::Enum(id) => self.ir(self.enums[id].underlying.unwrap_or(Type::UINT)),
            _ => data.ir,
        }
    }

    pub fn bits(&self, ty: Type) -> u32 {
        self.ir(ty).lane_bits()
    }

    /// The bits that hold an integer's value and sign.
    pub fn width(&self, ty: Type) -> u32 {
        if let TypeKind::BitInt(width, _) = self.kind(ty) { width } else { self.bits(ty) }
    }

    /// The width of a `_BitInt` that is one IR value with bits to spare.
    #[inline]
    pub fn padded_width(&self, ty: Type) -> Option<u32> {
        let TypeKind::BitInt(width, _) = self.kind(ty) else { return None };
        (!self.is_limbed(ty) && width < self.bits(ty)).then_some(width)
    }

    pub fn is_bit_int(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::BitInt(..))
    }

    /// A `_BitInt` that the ABI treats as a struct.
    #[inline]
    pub fn is_limbed(&self, ty: Type) -> bool {
        self.is_bit_int(ty) && self.data[ty.index()].ir == ir::Type::VOID
    }

    /// The built-in type or the `_BitInt` behind an integer or enumeration.
    #[inline]
    pub fn integer(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Integer(built_in) => Some(built_in),
            TypeKind::BitInt(..) => Some(self.plain(ty)),
            TypeKind::Enum(id) => Some(self.enums[id].underlying.unwrap_or(Type::UINT)),
            _ => None,
        }
    }

    /// The built-in type behind an integer, enumeration or real floating type.
    #[inline]
    pub fn real(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Float(built_in) = self.kind(ty) {
            Some(built_in)
        } else {
            self.integer(ty)
        }
    }

    /// Of an integer, or of a vector's lanes.
    pub fn is_signed(&self, ty: Type) -> bool {
        match self.integer(self.lane(ty)) {
            Some(Type::CHAR) => self.char_is_signed,
            Some(Type::BOOL) | None => false,
            Some(ty) if let TypeKind::BitInt(_, is_signed) = self.kind(ty) => is_signed,
            Some(built_in) => built_in.index() % 2 == 1,
        }
    }

    /// The unsigned counterpart of an integer type; any other type is returned as it is.
    pub fn unsigned(&self, ty: Type) -> Type {
        match self.integer(ty) {
            Some(Type::CHAR) => Type::UCHAR,
            Some(ty) if self.is_bit_int(ty) => {
                self.interned[&TypeKind::BitInt(self.width(ty), false)]
            }
            Some(built_in) => Type::at(built_in.index() + usize::from(self.is_signed(built_in))),
            None => ty,
        }
    }

    /// The first standard integer type of this many bytes.
    pub fn integer_of_size(&self, size: u64, is_signed: bool) -> Option<Type> {
        let candidates =
            [Type::SCHAR, Type::SHORT, Type::INT, Type::LONG, Type::LONG_LONG, Type::INT128];
        let signed = candidates
            .into_iter()
            .find(|&ty| self.size(ty) == size && (ty != Type::INT128 || self.abi.has_int128))?;
        Some(if is_signed { signed } else { self.unsigned(signed) })
    }

    /// A vector's element, or the type itself.
    pub fn lane(&self, ty: Type) -> Type {
        if let TypeKind::Vector(element, _) = self.kind(ty) { element } else { ty }
    }

    /// The type of a complex number's parts, or the type itself.
    pub fn part(&self, ty: Type) -> Type {
        if let TypeKind::Complex(part) = self.kind(ty) { part } else { ty }
    }

    /// What is left of a type without its array dimensions.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(target) = self.kind(ty) { Some(target) } else { None }
    }

    pub fn signature(&self, ty: Type) -> Option<&Signature> {
        if let TypeKind::Function(id) = self.kind(ty) { Some(&self.signatures[id]) } else { None }
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        if let TypeKind::Record(id) = self.kind(ty) { Some(&self.records[id]) } else { None }
    }

    pub fn is_void(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Void
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Integer(_) | TypeKind::BitInt(..) | TypeKind::Enum(_))
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.integer(ty) == Some(Type::BOOL)
    }

    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Float(_))
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Complex(_))
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_integer(ty) || matches!(self.kind(ty), TypeKind::Float(_) | TypeKind::Complex(_))
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_))
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Vector(..))
    }

    /// A vector of 128-bit numbers, which the IR only carries, as twice as many `i64`s.
    pub fn has_wide_lanes(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Vector(element, _) if self.bits(element) == 128)
    }

    pub fn is_scalable(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Scalable(..))
    }

    /// The type and number of the members, if there are several scalable vectors.
    pub fn tuple(&self, ty: Type) -> Option<(Type, u32)> {
        let TypeKind::Scalable(element, count @ 2..) = self.kind(ty) else { return None };
        Some((self.interned[&TypeKind::Scalable(element, 1)], count))
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Function(_))
    }

    /// Its values live in memory.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.kind(ty),
            TypeKind::Record(_)
                | TypeKind::Complex(_)
                | TypeKind::Array(..)
                | TypeKind::Scalable(_, 2..)
        ) || self.is_limbed(ty)
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, Length::Unknown) => false,
            TypeKind::Record(id) => self.records[id].is_complete,
            TypeKind::Enum(id) => self.enums[id].underlying.is_some(),
            _ => true,
        }
    }

    pub fn has_variable_size(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(element, length) if matches!(length, Length::Variable(_)) || self.has_variable_size(element))
    }

    pub fn is_variably_modified(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Array(_, Length::Variable(_)) => true,
            TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => {
                self.is_variably_modified(inner)
            }
            _ => false,
        }
    }
}
