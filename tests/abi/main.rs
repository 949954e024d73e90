//! Fails if a layout that plugins depend on has changed. With `FREEZE=1`, it adds new types and
//! new fields of prefix tables to `frozen.txt`.

use std::collections::{BTreeSet, HashSet};
use std::{env, fs};

use passel_sdk::abi::PluginRef;
use passel_sdk::abi_stable::StableAbi;
use passel_sdk::abi_stable::type_layout::{TLData, TLField, TypeLayout};

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/abi/frozen.txt");

/// The types in a field: its own, and those of any function that it points to.
fn types_of(field: TLField) -> Vec<&'static TypeLayout> {
    let signatures = field.function_range().iter().flat_map(|function| {
        let result = function.return_type_layout().map(|layout| layout());
        function.param_type_layouts.iter().map(|layout| layout()).chain(result)
    });
    [field.layout()].into_iter().chain(signatures).collect()
}

fn describe(field: TLField) -> String {
    let types = types_of(field).into_iter().map(|layout| layout.full_type().to_string());
    format!("{}: {}", field.name(), types.collect::<Vec<_>>().join(" "))
}

/// One line for each of the SDK's types that crosses the boundary, or for each field of a table.
fn layouts() -> BTreeSet<String> {
    let (mut lines, mut seen, mut pending) =
        (BTreeSet::new(), HashSet::new(), vec![PluginRef::LAYOUT]);
    while let Some(layout) = pending.pop() {
        if !seen.insert(layout.get_utypeid()) {
            continue;
        }
        let fields = layout.get_fields().map(|fields| fields.to_vec()).unwrap_or_default();
        pending.extend(
            fields.iter().copied().chain(layout.phantom_fields().iter()).flat_map(types_of),
        );
        let (name, described) = (layout.full_type(), fields.into_iter().map(describe));
        match layout.data() {
            _ if !layout.package().starts_with("passel") => {}
            TLData::PrefixType(_) => lines.extend(
                described.enumerate().map(|(number, field)| format!("{name}[{number:02}] {field}")),
            ),
            data => {
                let variants =
                    if let TLData::Enum(all) = data { all.variant_names.as_str() } else { "" };
                let (size, align, fields) =
                    (layout.size(), layout.alignment(), described.collect::<Vec<_>>().join("; "));
                lines.insert(format!("{name} size {size} align {align} {{{variants}{fields}}}"));
            }
        }
    }
    lines
}

#[test]
fn frozen_layouts_are_unchanged() {
    let (current, text) = (layouts(), fs::read_to_string(FROZEN).unwrap());
    let frozen: BTreeSet<String> = text.lines().map(String::from).collect();
    let broken: Vec<_> = frozen.difference(&current).collect();
    assert!(broken.is_empty(), "only a new major version may change these: {broken:#?}");
    if env::var_os("FREEZE").is_some() {
        return fs::write(
            FROZEN,
            String::from_iter(current.iter().map(|line| format!("{line}\n"))),
        )
        .unwrap();
    }
    let added: Vec<_> = current.difference(&frozen).collect();
    assert!(
        added.is_empty(),
        "raise the minor version, and run this test with FREEZE=1: {added:#?}"
    );
}
