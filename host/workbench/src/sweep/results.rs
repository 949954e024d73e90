//! A sweep's scores as a table, CSV and a plot.

use super::experiment::Goal;
use super::score::{Estimate, Score};

pub fn table(scores: &[Score]) -> String {
    let mut text = "    run   95 % interval    size  compile  changed  variant\n".to_owned();
    for Score { name, ratios, changed, programs, .. } in scores {
        text += &match ratios {
            Some(ratios) => {
                let run = ratios.run.map_or_else(String::new, |Estimate { ratio, low, high }| {
                    format!("{ratio:7.3} {low:7.3} -{high:6.3}")
                });
                format!("{run:23} {:7.3} {:8.3} {changed:8}  {name}\n", ratios.size, ratios.compile)
            }
            None => {
                let failed = programs
                    .iter()
                    .find_map(|cell| Some(format!("{}: {}", cell.program, cell.failure.as_ref()?)));
                format!("{:49}  {name} ({})\n", " failed", failed.unwrap_or_default())
            }
        };
    }
    text + "Each figure is a geometric mean of ratios to the baseline; lower is better.\n"
}

/// One row for each variant and program.
pub fn csv(scores: &[Score]) -> String {
    // A spreadsheet would run a cell that begins like a formula.
    let quoted = |text: &str| {
        let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    };
    let mut text =
        "variant,program,status,compile_seconds,text_bytes,run_best,run_ratio,run_low,run_high\n"
            .to_owned();
    for score in scores {
        for cell in &score.programs {
            let status =
                cell.failure.as_deref().unwrap_or(if cell.identical { "identical" } else { "ok" });
            let numbers = [
                cell.compile_seconds,
                cell.text_bytes.map(|bytes| bytes as f64),
                cell.samples.iter().copied().reduce(f64::min),
                cell.run.map(|run| run.ratio),
                cell.run.map(|run| run.low),
                cell.run.map(|run| run.high),
            ];
            let numbers =
                numbers.map(|number| number.map(|number| number.to_string()).unwrap_or_default());
            text += &format!(
                "{},{}\n",
                [&score.name, &cell.program, status].map(quoted).join(","),
                numbers.join(",")
            );
        }
    }
    text
}

/// Bars on a logarithmic axis that start from the baseline, with their intervals, as SVG.
pub fn plot(scores: &[Score], goal: Goal) -> String {
    const ROW: usize = 22;
    const AXIS: f64 = 420.0;
    let labels: Vec<String> = scores.iter().map(|score| label(&score.name)).collect();
    let left =
        7.0 * labels.iter().map(|label| label.chars().count()).max().unwrap_or(0) as f64 + 20.0;
    let estimates: Vec<_> = scores.iter().map(|score| score.estimate(goal)).collect();
    let least = estimates.iter().flatten().map(|estimate| estimate.low).fold(0.98, f64::min).ln();
    let most = estimates.iter().flatten().map(|estimate| estimate.high).fold(1.02, f64::max).ln();
    let x = |ratio: f64| left + (ratio.ln() - least) / (most - least) * AXIS;
    let (width, height, one) = (left + AXIS + 70.0, ROW * scores.len() + 50, x(1.0));
    let title = match goal {
        Goal::Run => "Run cost",
        Goal::Size => "Code size",
        Goal::Compile => "Compile time",
    };

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{left}' y='20' font-weight='bold'>{title} relative to the baseline (lower is better)</text>\n"
    );
    for (row, (label, estimate)) in labels.iter().zip(estimates).enumerate() {
        let y = 46 + row * ROW;
        let escaped = label.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        svg +=
            &format!("<text x='{}' y='{}' text-anchor='end'>{escaped}</text>", left - 10.0, y + 4);
        let Some(Estimate { ratio, low, high }) = estimate else {
            svg +=
                &format!("<text x='{:.1}' y='{}' fill='#b42318'>failed</text>\n", one + 6.0, y + 4);
            continue;
        };
        let colour = if ratio < 1.0 { "#5b8def" } else { "#eba55b" };
        let (start, length) = (x(ratio).min(one), (x(ratio) - one).abs());
        svg += &format!(
            "<rect x='{start:.1}' y='{}' width='{length:.1}' height='14' fill='{colour}'/>",
            y - 7
        );
        svg += &format!("<path d='M{:.1} {y}H{:.1}' stroke='black'/>", x(low), x(high));
        svg +=
            &format!("<text x='{:.1}' y='{}'>{ratio:.3}</text>\n", x(high).max(one) + 6.0, y + 4);
    }
    svg + &format!("<path d='M{one:.1} 32V{}' stroke='gray'/>\n</svg>\n", height - 10)
}

/// The end of a long name is what tells it from its parent's.
fn label(name: &str) -> String {
    let plain: Vec<char> = name.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    match plain.len().saturating_sub(70) {
        0 => plain.into_iter().collect(),
        cut => format!("…{}", plain[cut..].iter().collect::<String>()),
    }
}
