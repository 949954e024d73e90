//! The pragmas that concern the parser. They take effect between declarations and statements.

use super::Parser;
use crate::ast::{Global, GlobalId, Linkage, StringLiteral};
use crate::diagnostics::Control;
use crate::dialect::visibility_named;
use crate::literal;
use crate::preprocess::Pragma;
use crate::semantics::Semantics;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;
use passel_sdk::ir::{Note, Visibility};
use passel_sdk::plugin::Severity;

#[derive(Default)]
pub struct State {
    pub pack: Option<u32>,
    /// Each with the name that it was pushed under, or an empty one.
    saved_packs: Vec<(String, Option<u32>)>,
    pub visibility: Vec<Visibility>,
    options: Options,
    saved_options: Vec<Options>,
    /// For the loop that comes next.
    pub loop_notes: Vec<(&'static str, String)>,
    /// Each name, and what it is an alias of.
    weak: Vec<(String, Option<String>, Loc)>,
}

/// What each function defined now gets, as if by the attributes of these names.
#[derive(Clone, Default)]
struct Options {
    target: Vec<String>,
    optimize: Vec<String>,
}

impl Parser<'_> {
    #[inline]
    pub(super) fn obey_pragmas(&mut self) {
        while let [pragma, rest @ ..] = self.pragmas
            && pragma.position <= self.position
        {
            self.pragmas = rest;
            self.obey(pragma);
        }
    }

    fn obey(&mut self, pragma: &Pragma) {
        let words = pragma.tokens.iter().filter(|token| {
            !matches!(token.kind, Kind::LeftParen | Kind::RightParen | Kind::Comma)
        });
        let words: Vec<&str> = words
            .map(|token| str::from_utf8(token.spelling(self.names)).unwrap_or_default())
            .collect();
        let number = |text: &str| literal::integer(text.as_bytes()).ok().map(|number| number.value);
        let state = &mut self.pragma_state;
        match words[..] {
            ["pack", ref operands @ ..] => {
                let name = operands.get(1).copied().filter(|name| number(name).is_none());
                let saved = &mut state.saved_packs;
                match operands.first() {
                    Some(&"push") => saved.push((name.unwrap_or_default().into(), state.pack)),
                    Some(&"pop") => {
                        let named = saved.iter().rposition(|(own, _)| Some(own.as_str()) == name);
                        saved.truncate(named.map_or(saved.len(), |index| index + 1));
                        state.pack = saved.pop().map_or(state.pack, |(_, pack)| pack);
                    }
                    None => state.pack = None,
                    Some(_) => {}
                }
                match operands.last().and_then(|last| number(last)) {
                    Some(align @ (1 | 2 | 4 | 8 | 16)) => state.pack = Some(align as u32),
                    Some(0) => state.pack = None,
                    Some(_) => self.report(pragma.loc, "#pragma pack takes 1, 2, 4, 8 or 16"),
                    None => {}
                }
            }
            ["weak", name] => state.weak.push((name.into(), None, pragma.loc)),
            ["weak", name, "=", target] => {
                state.weak.push((name.into(), Some(target.into()), pragma.loc))
            }
            ["GCC", "visibility", "push", name] => state.visibility.extend(visibility_named(name)),
            ["GCC", "visibility", "pop"] => {
                state.visibility.truncate(state.visibility.len().saturating_sub(1))
            }
            ["GCC", "novector"] | ["clang", "loop", "vectorize", "disable", ..] => {
                state.loop_notes.push((Note::NO_VECTOR, String::new()))
            }
            ["GCC", "ivdep"] => state.loop_notes.push((Note::INDEPENDENT, String::new())),
            ["omp", "simd", ref clauses @ ..] => {
                // These two clauses limit the promise, so the compiler makes its own checks.
                if !clauses.contains(&"safelen") && !clauses.contains(&"if") {
                    state.loop_notes.push((Note::INDEPENDENT, String::new()));
                }
                if self.dialect.openmp_simd && clauses.contains(&"reduction") {
                    state.loop_notes.push((Note::REORDERS, String::new()));
                }
            }
            ["GCC", kind @ ("target" | "optimize"), ref options @ ..] => {
                let Options { target, optimize } = &mut state.options;
                let list = if kind == "target" { target } else { optimize };
                list.extend(options.iter().map(|option| option.trim_matches('"').into()))
            }
            ["GCC", "push_options"] => state.saved_options.push(state.options.clone()),
            ["GCC", "pop_options"] => state.options = state.saved_options.pop().unwrap_or_default(),
            ["GCC", "reset_options"] => state.options = Options::default(),
            ["GCC", "unroll", count] | ["unroll", count] => state
                .loop_notes
                .extend(number(count).map(|count| (Note::UNROLL, count.to_string()))),
            ["nounroll"] => state.loop_notes.push((Note::UNROLL, "1".into())),
            ["STDC", "FENV_ACCESS", switch] => {
                self.semantics.rounding_math =
                    switch == "ON" || self.dialect.semantics.rounding_math;
                self.function.accesses_float_environment |= switch == "ON";
            }
            ["STDC", "FP_CONTRACT", switch] => {
                self.semantics.contracts = switch != "OFF" && self.dialect.semantics.contracts
            }
            ["GCC", "diagnostic", "push"] => self.diagnostics.control(pragma.loc, Control::Push),
            ["GCC", "diagnostic", "pop"] => self.diagnostics.control(pragma.loc, Control::Pop),
            ["GCC", "diagnostic", level, flag] => {
                let severity = (level != "ignored").then_some(if level == "error" {
                    Severity::ERROR
                } else {
                    Severity::WARNING
                });
                self.diagnostics
                    .control(pragma.loc, Control::Set(flag.trim_matches('"').into(), severity));
            }
            [name @ ("redefine_extname" | "scalar_storage_order"), ..] => {
                self.report(pragma.loc, format!("#pragma {name} is not supported"))
            }
            _ => {}
        }
    }

    pub(super) fn apply_target_pragmas(&mut self, function: GlobalId) {
        if self.pragma_state.options.target.is_empty() {
            return;
        }
        let (mut options, own) = (
            self.pragma_state.options.target.clone(),
            &mut self.unit.globals[function].attributes.target,
        );
        options.extend(own.map(|own| self.unit.strings[own].text()));
        *own = Some(self.unit.strings.push(StringLiteral::narrow(&options.join(","))));
    }

    /// Those of a function that is defined here.
    pub(super) fn semantics_of(&self, function: GlobalId) -> Semantics {
        let own = self.unit.globals[function].attributes.optimize;
        let lists = self.pragma_state.options.optimize.iter().map(String::as_str);
        lists
            .chain(own.map(|own| self.unit.strings[own].as_str()))
            .fold(self.semantics, Semantics::optimized)
    }

    pub(super) fn apply_weak_pragmas(&mut self) {
        for (name, target, loc) in std::mem::take(&mut self.pragma_state.weak) {
            let id = match self.linked.get(name.as_str()) {
                Some(&id) => id,
                None if target.is_some() => {
                    self.unit.globals.push(Global::new(&name, Type::CHAR, loc, Linkage::External))
                }
                None => continue,
            };
            let target =
                target.map(|target| self.unit.strings.push(StringLiteral::narrow(&target)));
            let attributes = &mut self.unit.globals[id].attributes;
            (attributes.weak, attributes.alias) = (true, target.or(attributes.alias));
        }
    }
}
