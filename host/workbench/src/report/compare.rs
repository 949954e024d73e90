//! Two recordings: where their functions first diverge, and what each pass cost in both.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::by_pass;
use crate::record::{History, Record};
use crate::support::diff;

const DIVERGENCES_SHOWN: usize = 10;

/// The first point at which one function's two histories differ.
#[derive(Serialize)]
struct Divergence<'a> {
    source: &'a str,
    function: &'a str,
    /// The step that changed it next in each recording: `input` if they differ from the start.
    steps: [&'a str; 2],
    /// Whether they end in the same assembly all the same.
    same_code: bool,
    /// From the first recording's form to the second's.
    diff: String,
    /// How early in the pipeline this is.
    #[serde(skip)]
    rank: usize,
}

#[derive(Serialize)]
struct Cost {
    pass: String,
    nanoseconds: [u64; 2],
}

pub fn report(first: &[Record], second: &[Record], json: bool) -> String {
    let (mut divergences, mut compared) = (Vec::new(), 0);
    for (position, record) in first.iter().enumerate() {
        // A file compiled several times is paired in order.
        let nth =
            first[..position].iter().filter(|earlier| earlier.source == record.source).count();
        let partner = second.iter().filter(|other| other.source == record.source).nth(nth);
        let Some(other) = partner.or(second.first().filter(|_| first.len() + second.len() == 2))
        else {
            continue;
        };
        let others: FxHashMap<_, _> =
            other.functions.iter().map(|history| (&history.name, history)).collect();
        for history in &record.functions {
            if let Some(twin) = others.get(&history.name) {
                compared += 1;
                divergences.extend(divergence([record, other], [history, twin]));
            }
        }
    }
    divergences.sort_by_key(|divergence| divergence.rank);
    let costs = costs(first, second);
    if json {
        return format!(
            "{:#}\n",
            json!({ "version": 1, "compared": compared, "divergences": divergences, "passes": costs })
        );
    }

    let differing = divergences.iter().filter(|divergence| !divergence.same_code).count();
    let mut text = format!(
        "{} of {compared} functions diverge, and {differing} end in different code\n",
        divergences.len()
    );
    for (position, Divergence { source, function, steps: [a, b], diff, .. }) in
        divergences.iter().take(DIVERGENCES_SHOWN).enumerate()
    {
        let lead = if position == 0 { "first" } else { "then" };
        text += &format!(
            "{lead}: `{function}` in {source}, at {a} against {b}\n{}",
            if position == 0 { diff } else { "" }
        );
    }
    text += "\n  first ms  second ms     change  pass\n";
    for Cost { pass, nanoseconds } in costs {
        let [a, b] = nanoseconds.map(|time| time as f64 / 1e6);
        text += &format!("{a:10.3} {b:10.3} {:+10.3}  {pass}\n", b - a);
    }
    text
}

fn divergence<'a>(records: [&'a Record; 2], histories: [&'a History; 2]) -> Option<Divergence<'a>> {
    let [a, b] = histories;
    let shared = a
        .versions
        .iter()
        .zip(&b.versions)
        .take_while(|(x, y)| a.lines_of(x).eq(b.lines_of(y)))
        .count();
    if shared == a.versions.len() && shared == b.versions.len() {
        return None;
    }
    let steps = histories.map(|history| match history.versions.get(shared) {
        None => "no further change",
        Some(_) if shared == 0 => "input",
        Some(version) => &version.step,
    });
    let place = |side: usize, step: &str| records[side].steps.iter().position(|id| id == step);
    let ranks = [place(0, steps[0]), place(1, steps[1])];
    // Where one pipeline made a change before the other got to its own, the other had not moved.
    let is_later = |side: usize| {
        let (own, theirs) = (steps[side], steps[1 - side]);
        shared > 0
            && own != theirs
            && place(1 - side, own).is_some()
            && place(1 - side, theirs) < place(1 - side, own)
    };
    let texts = [0, 1].map(|side| {
        let versions = &histories[side].versions;
        let reached = if is_later(side) && !is_later(1 - side) { shared - 1 } else { shared };
        versions
            .get(reached)
            .or(versions.last())
            .map(|version| histories[side].text(version))
            .unwrap_or_default()
    });
    Some(Divergence {
        source: &records[0].source,
        function: &a.name,
        steps,
        same_code: a.assembly == b.assembly,
        diff: diff(&texts[0], &texts[1], 40),
        rank: ranks.into_iter().flatten().min().map_or(0, |rank| rank + 1),
    })
}

/// The largest change first.
fn costs(first: &[Record], second: &[Record]) -> Vec<Cost> {
    let mut both: BTreeMap<String, [u64; 2]> = BTreeMap::new();
    for (side, records) in [first, second].into_iter().enumerate() {
        by_pass(records)
            .into_iter()
            .for_each(|row| both.entry(row.name).or_default()[side] = row.nanoseconds);
    }
    let mut costs: Vec<_> =
        both.into_iter().map(|(pass, nanoseconds)| Cost { pass, nanoseconds }).collect();
    costs.sort_by_key(|cost| std::cmp::Reverse(cost.nanoseconds[0].abs_diff(cost.nanoseconds[1])));
    costs
}
