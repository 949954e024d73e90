//! `__builtin_cpu_supports` and its kin, which read the record that libgcc keeps of the processor.

use passel_sdk::ir::{
    Access, Builder, Declarations, Function, IntCC, Opcode, Type, Value, ValueDef,
};
use passel_sdk::target::Builtin;

use crate::features::Features;

const PREFIX: &str = "__builtin_cpu_";

/// Each feature's bit in the record. `target_clones` prefers the earlier ones. A level has no bit
/// here, since it is tested by its parts.
#[rustfmt::skip]
const FEATURES: &[(&str, Option<u32>)] = &[
    ("avx512vbmi2", Some(31)), ("avx512bitalg", Some(35)), ("avx512vpopcntdq", Some(30)), ("avx512vbmi", Some(26)),
    ("avx512bf16", Some(36)), ("avx512vnni", Some(34)), ("avx512ifma", Some(27)), ("x86-64-v4", None),
    ("avx512cd", Some(23)), ("avx512dq", Some(22)), ("avx512bw", Some(21)), ("avx512vl", Some(20)), ("avx512f", Some(15)),
    ("x86-64-v3", None), ("avx2", Some(10)), ("bmi2", Some(17)), ("fma", Some(14)), ("bmi", Some(16)), ("f16c", Some(49)),
    ("avx", Some(9)), ("x86-64-v2", None), ("sse4.2", Some(8)), ("sse4.1", Some(7)), ("popcnt", Some(2)), ("ssse3", Some(6)),
    ("sse3", Some(5)), ("x86-64", None), ("sse2", Some(4)), ("sse", Some(3)), ("mmx", Some(1)), ("cmov", Some(0)),
    ("sse4a", Some(11)), ("fma4", Some(12)), ("xop", Some(13)), ("aes", Some(18)), ("pclmul", Some(19)), ("gfni", Some(32)),
    ("vpclmulqdq", Some(33)), ("adx", Some(40)), ("lzcnt", Some(57)), ("movbe", Some(58)),
];

/// The values of the record's first word.
const VENDORS: [(&str, i64); 2] = [("intel", 1), ("amd", 2)];

pub fn builtins() -> impl Iterator<Item = Builtin> {
    let supports = FEATURES.iter().map(|(name, _)| (format!("supports.{name}"), Some(Type::I32)));
    let is = VENDORS.iter().map(|(name, _)| (format!("is.{name}"), Some(Type::I32)));
    supports.chain(is).chain([("init".into(), None)]).map(|(name, result)| Builtin {
        name: format!("{PREFIX}{name}").into(),
        parameters: Default::default(),
        result: result.into(),
        is_const: false,
    })
}

/// Replaces the calls of those builtins.
pub fn lower(declarations: &Declarations, func: &mut Function) {
    let request = |callee: Value| {
        let name = match func.def(callee) {
            ValueDef::Symbol(symbol) => declarations[symbol].name.as_str(),
            ValueDef::Runtime(name) => func.runtime_name(name),
            _ => return None,
        };
        Some((callee, name.strip_prefix(PREFIX)?.to_owned()))
    };
    for (callee, request) in func.constants().filter_map(request).collect::<Vec<_>>() {
        let calls = func.users(callee).filter(|&user| func.opcode(user) == Opcode::CALL);
        for call in calls.collect::<Vec<_>>() {
            let b = &mut func.before(call);
            let truth = match request.split_once('.') {
                Some(("supports", name)) => supports(b, name),
                Some((_, name)) => {
                    let wanted = VENDORS.iter().find(|vendor| vendor.0 == name);
                    let vendor = word(b, "__cpu_model", 0);
                    b.icmp_imm(IntCC::Eq, vendor, wanted.map_or(-1, |vendor| vendor.1))
                }
                None => {
                    b.call_runtime("__cpu_indicator_init", &[], &[]);
                    b.remove_inst(call);
                    continue;
                }
            };
            let answer = b.zext(Type::I32, truth);
            b.replace_inst(call, answer);
        }
    }
}

fn word(b: &mut Builder, record: &str, offset: i64) -> Value {
    let record = b.runtime_address(record);
    let address = b.ptradd_imm(record, offset);
    b.load(Type::I32, address, Access::aligned(4))
}

/// True only if the processor also has all else that code compiled for `name` may use.
fn supports(b: &mut Builder, name: &str) -> Value {
    let implied: Vec<&str> = Features::named(name).into_iter().flat_map(Features::names).collect();
    let needed =
        FEATURES.iter().filter(|feature| feature.0 == name || implied.contains(&feature.0));
    let bits = needed.filter_map(|feature| feature.1).fold(0u64, |bits, bit| bits | 1 << bit);
    let [low, high] =
        [("__cpu_model", 12, bits as u32), ("__cpu_features2", 0, (bits >> 32) as u32)].map(
            |(record, offset, wanted)| {
                let present = word(b, record, offset);
                let absent = b.not(present);
                b.binary_imm(Opcode::AND, absent, wanted.into())
            },
        );
    let missing = b.or(low, high);
    b.icmp_imm(IntCC::Eq, missing, 0)
}
