//! Types as messages write them.

use super::{ATOMIC, CONST, Length, RESTRICT, Type, TypeKind, Types, VOLATILE};
use crate::names::{Name, Names};

const BUILT_IN_NAMES: [&str; 20] = [
    "void",
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned int",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "__int128",
    "unsigned __int128",
    "_Float16",
    "float",
    "double",
    "long double",
    "__float128",
];

/// A description stops growing past this many bytes.
const LONGEST: usize = 200;

impl Types {
    pub fn arithmetic_name(&self, built_in: Type) -> &'static str {
        BUILT_IN_NAMES[built_in.index()]
    }

    /// In C's own syntax, between quotes.
    pub fn describe(&self, ty: Type, names: &Names) -> String {
        format!("'{}'", self.declare(ty, String::new(), names, 0))
    }

    fn declare(&self, ty: Type, inner: String, names: &Names, depth: u32) -> String {
        if inner.len() > LONGEST || depth > 3 {
            return format!("...{inner}");
        }
        let words = [
            (CONST, "const "),
            (VOLATILE, "volatile "),
            (RESTRICT, "restrict "),
            (ATOMIC, "_Atomic "),
        ];
        let qualifiers: String = words
            .iter()
            .filter(|(qualifier, _)| ty.has(*qualifier))
            .map(|(_, word)| *word)
            .collect();
        let tagged = |keyword: &str, tag: Option<Name>| {
            format!("{keyword} {}", tag.map_or("<anonymous>", |tag| names.text(tag)))
        };
        let bracketed = if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let base = match self.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Integer(built_in) | TypeKind::Float(built_in) => {
                self.arithmetic_name(built_in).into()
            }
            TypeKind::BitInt(width, true) => format!("_BitInt({width})"),
            TypeKind::BitInt(width, false) => format!("unsigned _BitInt({width})"),
            TypeKind::Complex(part) => format!("_Complex {}", self.arithmetic_name(part)),
            TypeKind::Vector(element, lanes) => {
                format!("vector({lanes}) {}", self.arithmetic_name(element))
            }
            TypeKind::Scalable(element, count) => {
                format!("scalable({count}) {}", self.arithmetic_name(element))
            }
            TypeKind::Record(id) => tagged(
                if self.records[id].is_union { "union" } else { "struct" },
                self.records[id].tag,
            ),
            TypeKind::Enum(id) => tagged("enum", self.enums[id].tag),
            TypeKind::Pointer(target) => {
                return self.declare(
                    target,
                    format!("*{qualifiers}{inner}").trim_end().into(),
                    names,
                    depth,
                );
            }
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Unknown => String::new(),
                    Length::Fixed(length) => length.to_string(),
                    Length::Variable(_) => "*".into(),
                };
                return self.declare(element, format!("{bracketed}[{length}]"), names, depth);
            }
            TypeKind::Function(id) => {
                let signature = &self.signatures[id];
                let parameters = signature.parameters.iter().take(16);
                let mut list: Vec<_> = parameters
                    .map(|&ty| self.declare(ty, String::new(), names, depth + 1))
                    .collect();
                if signature.is_variadic {
                    list.push("...".into());
                } else if signature.has_prototype && list.is_empty() {
                    list.push("void".into());
                }
                return self.declare(
                    signature.result,
                    format!("{bracketed}({}){}", list.join(", "), signature.interface),
                    names,
                    depth,
                );
            }
        };
        format!("{qualifiers}{base} {inner}").trim_end().into()
    }
}
