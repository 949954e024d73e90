//! The syntax of a pipeline file, and the chain of files that it extends.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use passel_sdk::plugin::{Diagnostic, Position};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::error::{position_in, suggestion};
use crate::{Error, Result};

/// The version of the pipeline format.
pub const SCHEMA: u32 = 1;

/// The pipelines that can be named without a path: each one's name and text.
pub type Builtins = &'static [(&'static str, &'static str)];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "schema")]
    _schema: u32,
    pub extends: Option<Spanned<String>>,
    #[serde(default)]
    pub plugins: Vec<Spanned<String>>,
    pub steps: Option<StepList>,
    #[serde(default)]
    pub group: BTreeMap<String, Group>,
    #[serde(default)]
    pub edit: Vec<Spanned<Edit>>,
}

pub(super) type StepList = Vec<Spanned<NameOr<StepTable>>>;
pub(super) type Settings = BTreeMap<Spanned<String>, toml::Value>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StepTable {
    pub pass: Option<String>,
    pub group: Option<String>,
    pub id: Option<String>,
    #[serde(default)]
    pub with: Settings,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub optional: bool,
    pub steps: Option<StepList>,
    pub repeat: Option<Spanned<Repeat>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    pub steps: StepList,
    pub repeat: Option<Spanned<Repeat>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Repeat {
    pub until: Option<Until>,
    pub max: Option<u32>,
    pub times: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Until {
    Fixpoint,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct When {
    pub arch: Option<NameOr<Vec<String>>>,
    pub feature: Option<NameOr<Vec<String>>>,
    pub flag: Option<NameOr<Vec<String>>>,
    pub function: Option<NameOr<Vec<String>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    pub before: Option<Spanned<String>>,
    pub after: Option<Spanned<String>>,
    pub replace: Option<Spanned<String>>,
    pub remove: Option<Spanned<String>>,
    pub configure: Option<Spanned<String>>,
    pub steps: Option<StepList>,
    pub with: Option<Settings>,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    pub all: bool,
}

/// A value that may be abbreviated to one name.
pub(super) struct NameOr<T>(pub T);

pub(super) trait FromName {
    const EXPECTED: &'static str;
    fn from_name(name: String) -> Self;
}

impl FromName for StepTable {
    const EXPECTED: &'static str = "a pass's name, or a table with `pass` or `group`";
    fn from_name(name: String) -> Self {
        Self { pass: Some(name), ..Self::default() }
    }
}

impl FromName for Vec<String> {
    const EXPECTED: &'static str = "a pattern or a list of patterns";
    fn from_name(name: String) -> Self {
        vec![name]
    }
}

// An untagged enum would lose positions, and the reason why the long form did not parse.
impl<'de, T: FromName + Deserialize<'de>> Deserialize<'de> for NameOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: FromName + Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(T::EXPECTED)
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
                Ok(T::from_name(name.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
                T::deserialize(SeqAccessDeserializer::new(list))
            }
        }

        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

/// The text of a TOML file, kept for error messages.
#[derive(Debug)]
pub struct Document {
    /// The name that messages give it.
    pub name: String,
    /// Its contents.
    pub text: String,
}

impl Document {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::io("read", path))?;
        Ok(Self { name: path.display().to_string(), text })
    }

    /// Parses a format whose newest version is `schema`.
    pub fn parse<T: DeserializeOwned>(&self, schema: u32) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            schema: Option<Spanned<u32>>,
        }

        // A newer file is refused for its version, not for the first key that is new.
        match self.deserialize::<Header>()?.schema {
            None => Err(self.error(0..0, format!("the file must begin with `schema = {schema}`"))),
            Some(found) if *found.get_ref() != schema => Err(self.error(
                found.span(),
                format!("this passel reads schema {schema}, not {}", found.get_ref()),
            )),
            Some(_) => self.deserialize(),
        }
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error: toml::de::Error| {
            let mut message = error.message().trim().replace("unknown field", "unknown key");
            if message.starts_with("unknown") {
                let mut quoted = message.split('`').skip(1).step_by(2);
                message += &suggestion(quoted.next().unwrap_or_default(), quoted);
            }
            self.error(error.span().unwrap_or_default(), message)
        })
    }

    /// An error about the bytes `span`.
    pub fn error(&self, span: Range<usize>, message: impl ToString) -> Error {
        Diagnostic::error(message).at(position_in(&self.name, &self.text, span)).into()
    }
}

/// Where a step or setting was written.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    File(Arc<Document>, Range<usize>),
    /// The command-line option.
    Flag(String),
}

impl Origin {
    pub fn position(&self) -> Option<Position> {
        let Self::File(document, span) = self else { return None };
        Some(position_in(&document.name, &document.text, span.clone()))
    }

    pub fn diagnostic(&self, message: impl fmt::Display) -> Diagnostic {
        match self {
            Self::File(document, span) => Diagnostic::error(message).at(position_in(
                &document.name,
                &document.text,
                span.clone(),
            )),
            Self::Flag(flag) => Diagnostic::error(format!("{flag}: {message}")),
        }
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        self.diagnostic(message).into()
    }
}

/// One parsed file.
pub(super) struct Layer {
    pub document: Arc<Document>,
    /// Where it was read, unless it is built in.
    pub path: Option<PathBuf>,
    /// Its name, if it is built in.
    standard: Option<&'static str>,
    pub file: File,
}

impl Layer {
    pub fn origin<T>(&self, item: &Spanned<T>) -> Origin {
        Origin::File(self.document.clone(), item.span())
    }

    pub fn directory(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }
}

/// A pipeline file with those that it extends, parsed but not yet resolved.
pub struct PipelineFiles {
    /// The root first.
    pub(super) layers: Vec<Layer>,
}

const LONGEST_CHAIN: usize = 64;

impl PipelineFiles {
    /// Reads the pipeline `name`, which is one of `builtins` or a path.
    pub fn load(name: &str, builtins: Builtins) -> Result<Self> {
        let mut layers = vec![read_layer(name, Path::new(""), builtins)?];
        loop {
            let layer = &layers[layers.len() - 1];
            let base = match (&layer.file.extends, &layer.file.steps) {
                (None, Some(_)) => break,
                (Some(base), None) => base,
                _ => {
                    let message = "a pipeline needs exactly one of `steps` and `extends`";
                    let span = layer.file.extends.as_ref().map_or(0..0, Spanned::span);
                    return Err(layer.document.error(span, message));
                }
            };
            if layers.len() == LONGEST_CHAIN {
                let message =
                    format!("`extends` goes round in a circle, or past {LONGEST_CHAIN} files");
                return Err(layer.origin(base).error(message));
            }
            let parent = read_layer(base.get_ref(), layer.directory(), builtins);
            layers.push(parent.map_err(|error| locate(error, &layer.origin(base)))?);
        }
        layers.reverse();
        Ok(Self { layers })
    }

    /// The nearest standard pipeline that this one is or extends.
    pub fn standard(&self) -> Option<&'static str> {
        self.layers.iter().rev().find_map(|layer| layer.standard)
    }

    /// The files on disk that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().filter_map(|layer| layer.path.as_deref())
    }

    /// The libraries that the files name, in order of precedence.
    pub fn plugins(&self) -> impl Iterator<Item = PathBuf> {
        self.plugins_with_origins().map(|(path, _)| path)
    }

    /// Adds the libraries that the files name to `registry`.
    pub fn add_plugins(&self, registry: &mut crate::Registry) -> Result<()> {
        self.plugins_with_origins().try_for_each(|(path, origin)| {
            registry.add_file(&path).map_err(|error| locate(error, &origin))
        })
    }

    fn plugins_with_origins(&self) -> impl Iterator<Item = (PathBuf, Origin)> {
        self.layers.iter().rev().flat_map(|layer| {
            let plugins = layer.file.plugins.iter();
            plugins.map(|plugin| (layer.directory().join(plugin.get_ref()), layer.origin(plugin)))
        })
    }
}

/// Gives `origin` to an error that has no position yet.
fn locate(error: Error, origin: &Origin) -> Error {
    match error {
        Error::Input(diagnostic) if diagnostic.position.is_none() => {
            origin.error(diagnostic.message)
        }
        error => error,
    }
}

fn read_layer(name: &str, directory: &Path, builtins: Builtins) -> Result<Layer> {
    let path = directory.join(name);
    let builtin = builtins.iter().find(|builtin| builtin.0 == name);
    let (document, path) = match builtin {
        Some((_, text)) => {
            (Document { name: format!("pipelines/{name}.toml"), text: (*text).into() }, None)
        }
        None if name.contains(['/', '.']) || path.exists() => (Document::read(&path)?, Some(path)),
        None => {
            let hint = suggestion(name, builtins.iter().map(|builtin| builtin.0));
            return Err(Error::input(format!(
                "no standard pipeline or file is called `{name}`{hint}"
            )));
        }
    };
    let (file, standard) = (document.parse(SCHEMA)?, builtin.map(|builtin| builtin.0));
    Ok(Layer { file, document: Arc::new(document), path, standard })
}
