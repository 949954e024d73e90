//! GNU and C23 attributes: which exist, and what a declaration's amount to.

use crate::ast::{GlobalId, StringId};
use crate::names::Name;
use crate::source::Loc;
use passel_sdk::ir::{self, Visibility};

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    /// Those that the IR keeps as they are.
    pub symbol: ir::Attributes,
    /// 0 if none is asked for.
    pub align: u32,
    pub packed: bool,
    pub is_big_endian: Option<bool>,
    pub weak: bool,
    pub weakref: bool,
    pub gnu_inline: bool,
    pub may_alias: bool,
    pub transparent_union: bool,
    pub common: Option<bool>,
    pub visibility: Option<Visibility>,
    pub section: Option<StringId>,
    pub alias: Option<StringId>,
    pub resolver: Option<StringId>,
    pub target: Option<StringId>,
    pub clones: Option<StringId>,
    pub optimize: Option<StringId>,
    /// With its priority.
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub cleanup: Option<GlobalId>,
    pub mode: Option<(Name, Loc)>,
    pub vector_size: Option<(u32, Loc)>,
    /// How many scalable vectors to make of the type.
    pub scalable: Option<(u32, Loc)>,
    /// For the type of the function whose parameters they follow.
    pub interface: ir::Interface,
    /// For a function's definition.
    pub body_interface: ir::Interface,
}

impl Attributes {
    /// Adds what another declaration of the same function or object says.
    pub fn merge(&mut self, new: &Attributes) {
        self.symbol |= new.symbol;
        self.body_interface |= new.body_interface;
        self.align = self.align.max(new.align);
        self.weak |= new.weak;
        self.weakref |= new.weakref;
        self.gnu_inline |= new.gnu_inline;
        self.common = new.common.or(self.common);
        self.visibility = self.visibility.or(new.visibility);
        self.section = new.section.or(self.section);
        self.alias = new.alias.or(self.alias);
        self.resolver = new.resolver.or(self.resolver);
        self.target = new.target.or(self.target);
        self.clones = new.clones.or(self.clones);
        self.optimize = new.optimize.or(self.optimize);
        self.constructor = new.constructor.or(self.constructor);
        self.destructor = new.destructor.or(self.destructor);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attribute {
    Symbol(ir::Attributes),
    Aligned,
    Packed,
    ScalarStorageOrder,
    Weak,
    Weakref,
    GnuInline,
    MayAlias,
    TransparentUnion,
    Common(bool),
    Visibility,
    Section,
    Alias,
    Ifunc,
    Target,
    TargetClones,
    Optimize,
    Constructor,
    Destructor,
    Cleanup,
    Mode,
    VectorSize,
    Scalable,
    Interface(ir::Interface),
    /// A hint or a request for warnings, which a correct program does not depend on.
    Advisory,
    /// It would change what the program means, so it cannot be ignored.
    Unsupported,
}

/// `__name__` means the same as `name`.
pub fn undecorated(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

pub fn find(name: &str) -> Option<Attribute> {
    use ir::Attributes as Flag;
    Some(match undecorated(name) {
        "noreturn" | "_Noreturn" => Attribute::Symbol(Flag::NORETURN),
        "returns_twice" => Attribute::Symbol(Flag::RETURNS_TWICE),
        "const" => Attribute::Symbol(Flag::CONST),
        "pure" => Attribute::Symbol(Flag::PURE),
        "malloc" => Attribute::Symbol(Flag::MALLOC),
        "noinline" => Attribute::Symbol(Flag::NOINLINE),
        "noipa" => Attribute::Symbol(Flag::NOINLINE | Flag::OPAQUE),
        "always_inline" => Attribute::Symbol(Flag::ALWAYS_INLINE),
        "cold" => Attribute::Symbol(Flag::COLD),
        "hot" => Attribute::Symbol(Flag::HOT),
        "used" => Attribute::Symbol(Flag::USED),
        "no_stack_protector" => Attribute::Symbol(Flag::NO_STACK_PROTECTOR),
        "simd" => Attribute::Symbol(Flag::SIMD),
        "aligned" => Attribute::Aligned,
        "packed" => Attribute::Packed,
        "scalar_storage_order" => Attribute::ScalarStorageOrder,
        "weak" => Attribute::Weak,
        "weakref" => Attribute::Weakref,
        "gnu_inline" => Attribute::GnuInline,
        "may_alias" => Attribute::MayAlias,
        "transparent_union" => Attribute::TransparentUnion,
        "common" => Attribute::Common(true),
        "nocommon" => Attribute::Common(false),
        "visibility" => Attribute::Visibility,
        "section" => Attribute::Section,
        "alias" => Attribute::Alias,
        "ifunc" => Attribute::Ifunc,
        "target" => Attribute::Target,
        "target_clones" => Attribute::TargetClones,
        "optimize" => Attribute::Optimize,
        "constructor" => Attribute::Constructor,
        "destructor" => Attribute::Destructor,
        "cleanup" => Attribute::Cleanup,
        "mode" => Attribute::Mode,
        "vector_size" => Attribute::VectorSize,
        "scalable" => Attribute::Scalable,
        name if let Some(name) = name.strip_prefix("arm_") => return find_in_arm(name),
        "access"
        | "alloc_align"
        | "alloc_size"
        | "artificial"
        | "assume"
        | "assume_aligned"
        | "counted_by"
        | "deprecated"
        | "designated_init"
        | "error"
        | "externally_visible"
        | "fallthrough"
        | "fd_arg"
        | "fd_arg_read"
        | "fd_arg_write"
        | "flatten"
        | "format"
        | "format_arg"
        | "gcc_struct"
        | "leaf"
        | "maybe_unused"
        | "no_icf"
        | "no_instrument_function"
        | "no_profile_instrument_function"
        | "no_reorder"
        | "no_sanitize"
        | "no_sanitize_address"
        | "no_sanitize_thread"
        | "no_sanitize_undefined"
        | "noclone"
        | "nodiscard"
        | "nonnull"
        | "nonstring"
        | "noplt"
        | "nothrow"
        | "null_terminated_string_arg"
        | "reproducible"
        | "returns_nonnull"
        | "sentinel"
        | "sysv_abi"
        | "tls_model"
        | "unavailable"
        | "unsequenced"
        | "unused"
        | "warn_unused_result"
        | "warning" => Attribute::Advisory,
        "copy"
        | "ext_vector_type"
        | "force_align_arg_pointer"
        | "hardbool"
        | "interrupt"
        | "isr"
        | "ms_abi"
        | "ms_struct"
        | "musttail"
        | "naked"
        | "no_caller_saved_registers"
        | "overloadable"
        | "pcs"
        | "stack_protect"
        | "symver"
        | "zero_call_used_regs" => Attribute::Unsupported,
        _ => return None,
    })
}

/// `[[arm::name]]`, which is also `__attribute__((arm_name))`.
pub fn find_in_arm(name: &str) -> Option<Attribute> {
    Some(Attribute::Interface(match undecorated(name) {
        "streaming" => ir::Interface::STREAMING,
        "streaming_compatible" => ir::Interface::STREAMING_COMPATIBLE,
        "locally_streaming" => ir::Interface::LOCALLY_STREAMING,
        "in" | "out" | "inout" | "preserves" => ir::Interface::SHARES_ZA,
        "new" => ir::Interface::NEW_ZA,
        "agnostic" => return Some(Attribute::Unsupported),
        _ => return None,
    }))
}

/// For `__has_attribute`.
pub fn is_supported(name: &str) -> bool {
    find(name).is_some_and(|attribute| attribute != Attribute::Unsupported)
}

/// For `__has_c_attribute`.
pub fn standard_version(name: &str) -> u32 {
    match undecorated(name) {
        "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard" | "noreturn" | "_Noreturn"
        | "unsequenced" | "reproducible" => 202311,
        _ => 0,
    }
}
