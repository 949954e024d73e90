//! `target_clones`: a copy of a function for each target, and a resolver that picks one at load time.

use super::{ModuleLowering, Origin};
use crate::ast::{Definition, GlobalId, StringId};
use passel_sdk::ir::{
    self, Attributes, Function, IntCC, Note, Signature, Subject, Symbol, SymbolData, SymbolKind,
    Type,
};

const DEFAULT: &str = "default";

impl ModuleLowering<'_> {
    /// Gives the functions that take the place of `function`.
    pub(super) fn clones(
        &mut self,
        id: GlobalId,
        function: Function,
        list: StringId,
    ) -> Vec<Function> {
        let targets = match self.ranked_targets(id, list) {
            Ok(targets) => targets,
            Err(message) => {
                self.diagnostics.error(self.unit.globals[id].loc, message);
                return vec![function];
            }
        };
        // The real definition is elsewhere.
        if self.declarations[function.symbol].linkage == ir::Linkage::InlineOnly {
            return vec![function];
        }
        let pointer = function.pointer_type();
        let mut resolver = Function::new(
            self.companion(function.symbol, "resolver"),
            Signature::new(&[], &[pointer]),
            pointer,
        );
        // It may run before the thread pointer is set.
        self.declarations.symbols[resolver.symbol].attributes =
            Attributes::DEFINED | Attributes::NO_STACK_PROTECTOR;
        let mut b = resolver.at_end(resolver.entry());
        b.call_runtime("__builtin_cpu_init", &[], &[]);
        let mut functions = Vec::new();
        for (target, test) in targets
            .into_iter()
            .map(|(target, test)| (target, Some(test)))
            .chain([(DEFAULT.into(), None)])
        {
            let mut clone = function.clone();
            clone.symbol = self.companion(
                function.symbol,
                &target.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            );
            let address = b.symbol_address(clone.symbol);
            if let Some(test) = test {
                clone.set_note(Subject::FUNCTION, Note::TARGET, &target);
                let (call, chosen, other) =
                    (b.call_runtime(&test, &[], &[Type::I32]), b.add_block(), b.add_block());
                let is_supported = b.icmp_imm(IntCC::Ne, b.result(call), 0);
                b.branch(is_supported, chosen, other);
                b.at_end(chosen).ret(&[address]);
                b.switch_to(other);
            } else {
                b.ret(&[address]);
            }
            functions.push(clone);
        }
        let data = &mut self.declarations.symbols[function.symbol];
        (data.kind, data.target) = (SymbolKind::Indirect, resolver.symbol);
        functions.push(resolver);
        functions
    }

    /// Each target but the default, the best first, with the builtin that tests for it.
    fn ranked_targets(
        &self,
        id: GlobalId,
        list: StringId,
    ) -> Result<Vec<(String, String)>, String> {
        let listed: Vec<&str> =
            self.unit.strings[list].as_str().split(',').map(str::trim).collect();
        if !listed.contains(&DEFAULT) {
            return Err("'target_clones' must list \"default\"".into());
        } else if matches!(&self.unit.globals[id].definition, Definition::Function(body) if !body.indirect_targets.is_empty())
        {
            return Err(
                "a function that takes a label's address cannot have 'target_clones'".into()
            );
        }
        let mut ranked = std::collections::BTreeMap::new();
        for target in listed.into_iter().filter(|&target| target != DEFAULT) {
            let test = format!("__builtin_cpu_supports.{}", target.trim_start_matches("arch="));
            let rank = self.unit.types.abi.builtins.iter().position(|builtin| builtin.name == test);
            let rank =
                rank.ok_or(format!("'target_clones' has no test for \"{target}\" on this target"))?;
            ranked.insert(rank, (target.into(), test));
        }
        Ok(ranked.into_values().collect())
    }

    fn companion(&mut self, original: Symbol, suffix: &str) -> Symbol {
        let original = &self.declarations[original];
        let data = SymbolData {
            name: format!("{}.{suffix}", original.name).into(),
            linkage: ir::Linkage::Internal,
            visibility: ir::Visibility::Default,
            ..original.clone()
        };
        self.add_symbol(data, Origin::Anonymous)
    }
}
