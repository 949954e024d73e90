//! `passel sweep`: measures variants of a pipeline on a set of programs.

mod experiment;
mod journal;
mod measure;
mod results;
mod score;
mod variants;

use std::path::{self, Path, PathBuf};

use passel_driver::Installation;
use passel_host::{Error, Result, output};
use serde_json::json;

use self::experiment::Experiment;
use self::measure::Laboratory;
use self::score::{Score, best};
use self::variants::{Maker, Variant};
use crate::support::create_directory;

#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment's TOML file
    experiment: PathBuf,
    /// Where the results go. A sweep resumes from what is there [default: results/EXPERIMENT]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, installation: &Installation) -> Result<()> {
    let experiment = Experiment::load(&arguments.experiment)?;
    let default = Path::new("results").join(arguments.experiment.file_stem().unwrap_or_default());
    let shown = arguments.output.as_ref().unwrap_or(&default);
    create_directory(shown)?;
    let directory = path::absolute(shown).map_err(Error::io("create", shown))?;

    let mut maker = Maker::new(&experiment, installation, directory.join("variants"))?;
    let mut variants = maker.planned()?;
    let mut lab = Laboratory::new(&experiment, &directory)?;
    let mut score = |batch: &[&Variant]| -> Result<Vec<Score>> {
        let measured = lab.measure(batch)?;
        Ok(batch
            .iter()
            .zip(&measured)
            .map(|(variant, own)| Score::new(&experiment, variant, own, &measured[0]))
            .collect())
    };

    // Hill climbing: each generation's challengers are timed beside the champion. The champions
    // are then timed afresh with all the rest, so that a lucky measurement cannot win.
    if let Some(search) = &experiment.search {
        let mut champion = 0;
        for generation in 1..=search.generations {
            let mut challengers = maker.by_chance(
                &variants[champion],
                search.passes.as_deref(),
                search.population,
                false,
            )?;
            let batch: Vec<_> = [&variants[champion]].into_iter().chain(&challengers).collect();
            if let Some(winner) = best(&score(&batch)?, experiment.goal).checked_sub(1) {
                champion = variants.len();
                variants.push(challengers.swap_remove(winner));
            }
            output::report(format!(
                "sweep: generation {generation} of {}: the best is {}",
                search.generations, variants[champion].name
            ));
        }
    }

    let scores = score(&variants.iter().collect::<Vec<_>>())?;
    let winner = &scores[best(&scores, experiment.goal)];
    let table = results::table(&scores);
    let files = [
        ("results.txt", table.clone()),
        ("results.csv", results::csv(&scores)),
        (
            "results.json",
            format!("{:#}\n", json!({ "version": 1, "winner": winner.name, "variants": scores })),
        ),
        ("results.svg", results::plot(&scores, experiment.goal)),
        ("winner.toml", winner.pipeline.clone()),
    ];
    files.iter().try_for_each(|(name, text)| output::write(&directory.join(name), text))?;
    output::print(format!(
        "{table}Best: {}. The results and winner.toml are in {}\n",
        winner.name,
        shown.display()
    ))
}
