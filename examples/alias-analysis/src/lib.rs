//! Fortran's rule for C: what two different pointer parameters point to never overlaps.
//!
//! That is wrong for C in general. It measures what `restrict` on every parameter would be worth.

use passel_sdk::analysis::{Alias, AliasQuery, Root, default_alias, root_of};
use passel_sdk::plugin::Analysis;

passel_sdk::export_plugin! {
    analyses: [Analysis::new("alias", |providers| providers.alias = alias)],
}

extern "C" fn alias(query: &AliasQuery) -> Alias {
    match (root_of(query.func, query.a.address), root_of(query.func, query.b.address)) {
        (Root::Param(a), Root::Param(b)) if a != b => Alias::No,
        _ => default_alias(query),
    }
}
