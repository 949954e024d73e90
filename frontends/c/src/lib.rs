//! The C front end. `docs/c.md` describes the language that it accepts.
//!
//!     text --preprocess--> tokens --parse, check--> typed tree --lower--> IR
//!
//! Nothing here tests for an architecture: what differs between targets comes from their `CAbi`.

mod ast;
mod attributes;
mod builtins;
mod check;
mod diagnostics;
mod dialect;
mod float;
mod lexer;
mod limits;
mod literal;
mod lower;
mod names;
mod parse;
mod preprocess;
mod semantics;
mod source;
mod token;
mod types;

use diagnostics::{Diagnostics, Result};
use dialect::Dialect;
use passel_sdk::plugin::{Action, Dependency, Diagnostic, Frontend, SourceRequest, Translation};
use passel_sdk::target::Target;
use preprocess::{Preprocessor, SearchPath};
use tracing::debug_span;

pub const C: Frontend = Frontend::new("c", "C89 to C23, with GNU extensions", translate)
    .extensions(&["c", "h", "i"])
    .flags(dialect::FLAGS);

passel_sdk::export_plugin! { frontends: [C] }

fn translate(request: &SourceRequest, target: Target) -> Translation {
    let mut translation = Translation::default();
    let dialect = match Dialect::new(request) {
        Ok(dialect) => dialect,
        Err(message) => {
            return Translation {
                diagnostics: vec![Diagnostic::error(message)].into(),
                ..translation
            };
        }
    };
    let mut diagnostics = Diagnostics::new(&request.flags);
    let mut preprocessor =
        Preprocessor::new(&dialect, target.c(), search_path(request, target), &mut diagnostics);
    // A failure has left its message among the diagnostics.
    let _ = run(request, target, &dialect, &mut preprocessor, &mut translation);
    let Preprocessor { files, sources, names, .. } = preprocessor;
    let dependency = |(path, system): &(std::rc::Rc<str>, bool)| Dependency {
        path: (**path).into(),
        system: *system,
    };
    translation.dependencies = files.dependencies.iter().map(dependency).collect();
    translation.diagnostics = diagnostics.render(&sources, &names).into();
    if translation.failed() {
        translation.module = None.into();
    }
    translation
}

fn run(
    request: &SourceRequest,
    target: Target,
    dialect: &Dialect,
    preprocessor: &mut Preprocessor,
    out: &mut Translation,
) -> Result<()> {
    debug_span!("preprocess").in_scope(|| {
        let prelude = preprocess::predefined::prelude(request, dialect, target);
        preprocessor.run(&request.path, &request.text, prelude)
    })?;
    if request.action != Action::COMPILE {
        let flags = &request.flags;
        out.text = if flags.has("-dM") {
            preprocessor.print_macros()
        } else {
            preprocessor.print_tokens(!flags.has("-P"))
        }
        .into();
        return Ok(());
    }
    let unit = debug_span!("parse")
        .in_scope(|| parse::translation_unit(preprocessor, dialect, target.c()))?;
    preprocessor.tokens = Vec::new();
    let mut module = debug_span!("lower").in_scope(|| {
        lower::module(
            &unit,
            dialect,
            target,
            &request.path,
            &preprocessor.sources,
            preprocessor.diagnostics,
        )
    });
    module.declarations.target = target.identity().triple.clone();
    out.module = Some(module).into();
    Ok(())
}

fn search_path(request: &SourceRequest, target: Target) -> SearchPath {
    let owned = |list: &[passel_sdk::abi_stable::std_types::RString]| {
        list.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let mut system = owned(&request.system_directories);
    if !request.flags.has("-nostdinc") {
        system.push(SearchPath::BUILT_IN.into());
        system.extend(owned(&target.c().include_directories));
    }
    system.extend(owned(&request.late_directories));
    SearchPath::new(owned(&request.quote_directories), owned(&request.include_directories), system)
}
