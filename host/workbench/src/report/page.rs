//! The report as one HTML file.
//!
//! Recorded text never becomes markup: it travels as compressed JSON in Base64, and the script
//! shows it through `textContent`. Each function is a part of its own, unpacked only when it is
//! opened, which keeps the page quick however large the program.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::{by_pass, function_rows};
use crate::record::Record;
use crate::support::to_json;

pub fn render(records: &[Record]) -> String {
    let mut parts = String::new();
    let mut functions = Vec::new();
    let first_epoch = records.iter().map(|record| record.timeline.epoch).min().unwrap_or(0);
    let mut units = Vec::new();
    for (unit, record) in records.iter().enumerate() {
        let times: FxHashMap<_, _> =
            function_rows(record).into_iter().map(|row| (row.name, row.nanoseconds)).collect();
        let mut remarks: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        record
            .remarks
            .iter()
            .for_each(|remark| remarks.entry(&remark.function).or_default().push(remark));
        let files: FxHashMap<_, Vec<_>> =
            record.files.iter().map(|(path, text)| (path, text.lines().collect())).collect();
        for history in &record.functions {
            let (first, last) = history.span;
            // A module pass's remarks name no function, so they go by their lines.
            let unowned = remarks.get("").into_iter().flatten();
            let inside = unowned.filter(|remark| {
                remark.file == history.file && (first.into()..=last.into()).contains(&remark.line)
            });
            let own: Vec<_> =
                remarks.get(history.name.as_str()).into_iter().flatten().chain(inside).collect();
            let lines = files.get(&history.file).into_iter().flatten();
            let source: Vec<_> =
                lines.take(last as usize + 1).skip(first.saturating_sub(1) as usize).collect();
            add_part(
                &mut parts,
                &format!("function{}", functions.len()),
                &json!({ "source": source, "remarks": own }),
            );
            add_part(&mut parts, &format!("history{}", functions.len()), history);
            functions.push(json!({
                "name": history.name,
                "unit": unit,
                "nanoseconds": times.get(&history.name).copied().unwrap_or(0),
                "changes": history.versions.len().saturating_sub(1),
                "remarks": own.len(),
            }));
        }
        add_part(&mut parts, &format!("timeline{unit}"), &record.timeline);
        let offset = (record.timeline.epoch - first_epoch) * 1000;
        units.push(json!({ "source": record.source, "target": record.target, "error": record.error, "offset": offset }));
    }
    add_part(
        &mut parts,
        "index",
        &json!({ "units": units, "passes": by_pass(records), "functions": functions }),
    );

    let scripts =
        [include_str!("timeline.js"), include_str!("function.js"), include_str!("page.js")];
    let page = include_str!("page.html").replace("/* style */", include_str!("page.css"));
    format!("{page}{parts}<script>\n{}</script>\n", scripts.concat())
}

fn add_part(parts: &mut String, id: &str, value: &impl Serialize) {
    *parts += &format!("<script type=\"application/octet-stream\" id=\"{id}\">");
    BASE64_STANDARD
        .encode_string(miniz_oxide::deflate::compress_to_vec_zlib(&to_json(value), 2), parts);
    *parts += "</script>\n";
}
