//! `passel plugins`, `passes` and `pipeline`.

use passel_host::registry::{Library, Offer};
use passel_host::{Error, Pipeline, Result, output};
use passel_sdk::abi::PassRef;
use passel_sdk::plugin::{OptionSpec, OptionValue, Property};
use serde_json::{Value, json};

use crate::{Installation, Invocation};

/// The arguments of a command that lists things.
#[derive(clap::Args)]
pub struct Listing {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Options as for `cc` (--plugin, --pipeline, --target), and any names to limit the list to
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// What `passel pipeline` does.
#[derive(clap::Subcommand)]
pub enum PipelineCommand {
    /// Print a pipeline with its groups expanded and its edits applied
    Show(Pipelines),
    /// Check pipelines' passes, options and order, without compiling
    Check(Pipelines),
    /// Show how two pipelines differ
    Diff(Pipelines),
}

/// Some pipelines, and the options to resolve them with.
#[derive(clap::Args)]
pub struct Pipelines {
    /// Files or standard names (O2), and options as for `cc` (--target, --disable, --set)
    #[arg(allow_hyphen_values = true, value_name = "PIPELINES AND OPTIONS")]
    arguments: Vec<String>,
}

impl Listing {
    /// The options, and whether JSON is wanted: `--json` may also come after them.
    fn parse(&self) -> Result<(Invocation, bool)> {
        let (json, rest): (Vec<_>, Vec<_>) =
            self.arguments.iter().cloned().partition(|word| word == "--json");
        Ok((Invocation::parse_strictly(&rest)?, self.json || !json.is_empty()))
    }
}

/// `passel plugins`. It loads each library, so it also shows that each can be loaded.
pub fn plugins(installation: &Installation, listing: &Listing) -> Result<u8> {
    let (invocation, json) = listing.parse()?;
    let (_, registry) = installation.load(&invocation)?;
    let wanted = |library: &&Library| {
        invocation.files().next().is_none()
            || invocation.files().any(|(name, _)| name == library.index.name)
    };
    let entries =
        registry.libraries().filter(wanted).map(describe_plugin).collect::<Result<Vec<_>>>()?;
    print(&entries, json, |entry| {
        let file = entry["file"].as_str().unwrap_or("(linked into the executable)");
        let lists = ["frontends", "targets", "passes", "analyses"].map(|key| list(entry, key));
        format!("{} {}  {file}\n{}", text(&entry["name"]), text(&entry["version"]), lists.concat())
    })
}

fn describe_plugin(library: &Library) -> Result<Value> {
    let (index, table) = (&library.index, library.table()?);
    let of_targets = table.targets().into_iter().flat_map(|target| target.passes());
    let passes: Vec<_> =
        table.passes().into_iter().chain(of_targets).map(|pass| pass.name().as_str()).collect();
    let names =
        |offers: &[Offer]| offers.iter().map(|offer| offer.name.clone()).collect::<Vec<_>>();
    Ok(json!({
        "name": index.name,
        "version": index.version,
        "file": library.path().map(|path| path.to_string_lossy()),
        "frontends": names(&index.frontends),
        "targets": names(&index.targets),
        "passes": passes,
        "analyses": index.analyses,
    }))
}

/// `passel passes`.
pub fn passes(installation: &Installation, listing: &Listing) -> Result<u8> {
    let (invocation, json) = listing.parse()?;
    let (_, registry) = installation.load(&invocation)?;
    let target = registry.target(&registry.configure(&invocation.target)?.identity().arch)?;
    let all = registry.pass_names(target.0);
    let named: Vec<_> = invocation.files().map(|(name, _)| name).collect();
    let describe = |&name: &&str| match registry.pass(name, target)? {
        Some((pass, library)) => Ok(describe_pass(pass, library)),
        None => {
            let hint = passel_host::error::suggestion(name, all.iter().copied());
            Err(Error::input(format!("unknown pass `{name}`{hint}")))
        }
    };
    let entries = if named.is_empty() { &all } else { &named }
        .iter()
        .map(describe)
        .collect::<Result<Vec<_>>>()?;
    print(&entries, json, |entry| {
        let [name, summary, scope, plugin] =
            ["name", "summary", "scope", "plugin"].map(|key| text(&entry[key]));
        let properties = ["requires", "provides", "breaks"].map(|key| list(entry, key)).concat();
        let options = entry["options"].as_array().into_iter().flatten().map(|option| {
            format!(
                "    option {} = {}: {}\n",
                text(&option["name"]),
                option["default"],
                text(&option["help"])
            )
        });
        format!(
            "{name}: {summary}\n    {scope} pass, from {plugin}\n{properties}{}",
            options.collect::<String>()
        )
    })
}

fn describe_pass(pass: PassRef, library: &Library) -> Value {
    let names = |properties: &[Property]| {
        properties.iter().map(|property| property.name()).collect::<Vec<_>>()
    };
    let option = |option: &OptionSpec| {
        let (kind, default) = match option.value {
            OptionValue::Flag(value) => ("flag", json!(value)),
            OptionValue::Count(value) => ("count", json!(value)),
            OptionValue::Int(value) => ("int", json!(value)),
            OptionValue::Float(value) => ("float", json!(value)),
            OptionValue::Text(value) => ("text", json!(value.as_str())),
        };
        json!({ "name": option.name.as_str(), "type": kind, "default": default, "help": option.help.as_str() })
    };
    json!({
        "name": pass.name().as_str(),
        "summary": pass.summary().as_str(),
        "plugin": library.index.name,
        "scope": pass.scope().name(),
        "requires": names(&pass.requires()),
        "provides": names(&pass.provides()),
        "breaks": names(&pass.breaks()),
        "options": pass.options().iter().map(option).collect::<Vec<_>>(),
    })
}

fn print(entries: &[Value], json: bool, as_text: impl Fn(&Value) -> String) -> Result<u8> {
    let all = if json {
        format!("{:#}\n", json!(entries))
    } else {
        entries.iter().map(as_text).collect()
    };
    output::print(all).map(|()| 0)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A line with the strings under `key`, if there are any.
fn list(entry: &Value, key: &str) -> String {
    let items: Vec<_> = entry[key].as_array().into_iter().flatten().map(text).collect();
    if items.is_empty() { String::new() } else { format!("    {key}: {}\n", items.join(", ")) }
}

/// `passel pipeline`.
pub fn pipeline(installation: &Installation, command: &PipelineCommand) -> Result<u8> {
    let (PipelineCommand::Show(given)
    | PipelineCommand::Check(given)
    | PipelineCommand::Diff(given)) = command;
    let mut invocation = Invocation::parse_strictly(&given.arguments)?;
    let mut names: Vec<String> = invocation.files().map(|(name, _)| name.to_owned()).collect();
    if names.is_empty() {
        names.extend(invocation.options.pipeline.clone().or(invocation.level.map(str::to_owned)));
    }
    let mut resolve = |name: &str| -> Result<Pipeline> {
        invocation.options.pipeline = Some(name.to_owned());
        Ok(installation.resolve(&invocation)?.2)
    };
    match (command, &names[..]) {
        (PipelineCommand::Show(_), [name]) => output::print(resolve(name)?.to_string())?,
        (PipelineCommand::Check(_), [_, ..]) => {
            for name in &names {
                let pipeline = resolve(name)?;
                if !pipeline.emits() {
                    return Err(Error::input(format!(
                        "`{name}` does not end in `emit`, so it makes no assembly"
                    )));
                }
                let count = pipeline.walk().filter(|step| step.pass().is_some()).count();
                output::print(format!("{name}: {count} steps in a legal order\n"))?;
            }
        }
        (PipelineCommand::Diff(_), [old, new]) => {
            let (old_text, new_text) = (resolve(old)?.to_string(), resolve(new)?.to_string());
            let diff = similar::TextDiff::from_lines(&old_text, &new_text);
            output::print(diff.unified_diff().header(old, new).to_string())?;
        }
        (PipelineCommand::Diff(_), _) => {
            return Err(Error::input("name two pipelines, such as `O2 O3`"));
        }
        _ => return Err(Error::input("name a pipeline: a file, or a standard one such as `O2`")),
    }
    Ok(0)
}
