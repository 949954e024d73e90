//! Takes one input file as far as the command line asks.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use passel_host::error::{Fault, Rendered};
use passel_host::output::{self, Scratch, StagedFile};
use passel_host::{Compiler, Error, Registry, Result, text};
use passel_sdk::ir::text::print_module;
use passel_sdk::ir::{Module, Opcode};
use passel_sdk::plugin::{Action, SourceRequest, Translation};

use super::dependencies;
use super::toolchain::{Failure, Toolchain};
use crate::arguments::Stage;
use crate::{Invocation, flags};

/// The language that gcc's conventions fall back on, as for preprocessing assembly.
pub(super) const PREPROCESSOR: &str = "c";

/// What a file holds.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Kind {
    /// Source text for the front end of this name.
    Source(String),
    Ir,
    Assembly,
    AssemblyWithMacros,
    /// An object, archive or library.
    LinkerInput,
}

impl Kind {
    /// Goes by the `language` that `-x` gave, and otherwise by the file's name.
    pub fn of(
        path: &str,
        language: Option<&str>,
        stage: Stage,
        registry: &Registry,
    ) -> Result<Self> {
        let extension =
            Path::new(path).extension().and_then(|text| text.to_str()).unwrap_or_default();
        Ok(match (language, extension) {
            (Some("ir"), _) | (None, "pir") => Self::Ir,
            (Some("assembler"), _) | (None, "s") => Self::Assembly,
            (Some("assembler-with-cpp"), _) | (None, "S" | "sx") => Self::AssemblyWithMacros,
            (Some("cpp-output" | "c-header"), _) => Self::Source(PREPROCESSOR.to_owned()),
            (Some(language), _) => Self::Source(language.to_owned()),
            (None, _) => match registry.language_of(extension) {
                Some(language) => Self::Source(language.to_owned()),
                None if path == "-" && stage == Stage::Preprocess => {
                    Self::Source(PREPROCESSOR.to_owned())
                }
                None if path == "-" => {
                    return Err(Error::input("standard input needs -x LANGUAGE or -E"));
                }
                None if ["c", "cc", "cpp", "cxx", "C", "m"].contains(&extension) => {
                    return Err(Error::input(format!(
                        "no plugin provides the language of `{path}`"
                    )));
                }
                None => Self::LinkerInput,
            },
        })
    }
}

/// One file on its way.
pub(super) struct Job<'a> {
    pub invocation: &'a Invocation,
    pub path: &'a str,
    pub kind: Kind,
    /// The file's bytes, if they have been read already.
    pub contents: Option<Vec<u8>>,
}

/// The bytes of `path`, or of standard input for `-`.
pub(super) fn read(path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path {
        "-" => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        _ => fs::read(path),
    }
    .map_err(Error::io("read", Path::new(path)))
}

impl Job<'_> {
    /// The file's name with another extension, in the current directory.
    pub fn beside(&self, extension: &str) -> PathBuf {
        let stem = Path::new(self.path).file_stem().unwrap_or_default().display();
        let dot = if self.path.starts_with('-') { "./" } else { "" };
        format!("{dot}{stem}.{extension}").into()
    }

    /// `-E`: the preprocessed text, or the rule that `-M` asks for instead.
    pub fn preprocess(&mut self, compiler: &Compiler) -> Result<Vec<u8>> {
        let translation = match self.kind.clone() {
            Kind::Source(language) => self.translate(compiler, &language, Action::PREPROCESS)?,
            Kind::AssemblyWithMacros => {
                self.translate(compiler, PREPROCESSOR, Action::PREPROCESS_ASSEMBLY)?
            }
            _ => return Ok(Vec::new()),
        };
        let options = &self.invocation.dependencies;
        Ok(match (options.only, &options.file) {
            (false, _) => translation.text.into(),
            (true, None) => self.rule(&translation).into(),
            (true, Some(_)) => Vec::new(),
        })
    }

    /// `-fsyntax-only`.
    pub fn check_syntax(&mut self, compiler: &Compiler) -> Result<()> {
        self.module(compiler).map(drop)
    }

    /// `-S` and `--emit`: assembly, or whatever form the pipeline ends in.
    pub fn write_text(&mut self, compiler: &Compiler, destination: &Path) -> Result<()> {
        let Some(mut module) = self.module(compiler)? else {
            return output::write(destination, self.assembly(compiler)?);
        };
        let staged = StagedFile::new(destination)?;
        let mut out = BufWriter::with_capacity(1 << 16, staged.open()?);
        compiler.run(&mut module, &mut out)?;
        if !compiler.pipeline.emits() {
            write!(out, "{}", print_module(&module)).map_err(Error::io("write", destination))?;
        }
        out.flush().map_err(Error::io("write", destination))?;
        staged.commit()
    }

    /// Writes an object to `object`, a temporary file.
    pub fn write_object(&mut self, compiler: &Compiler, object: &Path) -> Result<()> {
        let toolchain = Toolchain { target: compiler.target, invocation: self.invocation };
        if matches!(self.kind, Kind::Assembly | Kind::AssemblyWithMacros) {
            let copy = Scratch::new(".s")?;
            let mut source = Path::new(".").join(self.path);
            if self.kind == Kind::AssemblyWithMacros || self.path == "-" {
                source = copy.path().to_owned();
                fs::write(&source, self.assembly(compiler)?)
                    .map_err(Error::io("write", &source))?;
            }
            let _span = tracing::info_span!("assemble").entered();
            return toolchain.run(toolchain.assembler(object)?.arg(source));
        }

        let (mut assembler, pipe) = toolchain.pipe_to_assembler(object)?;
        // The assembler is stopped before its input closes, lest it complain of half a file.
        let mut out = BufWriter::with_capacity(1 << 15, pipe);
        let compiled = self.module(compiler).and_then(|module| {
            let mut module = module.expect("it is not assembly");
            let inline = has_inline_assembly(&module);
            compiler.run(&mut module, &mut out).map(|()| inline)
        });
        let inline = match compiled {
            Ok(inline) => inline,
            Err(_) if assembler.has_failed() => {
                return assembler.finish().and(Err(Error::input("the assembler failed")));
            }
            Err(error) => return (drop(assembler), Err(error)).1,
        };
        drop(out);
        match tracing::info_span!("assemble").in_scope(|| assembler.finish())? {
            None => Ok(()),
            Some(Failure { status, blames_input })
                if inline || !blames_input || !self.invocation.assembler.is_empty() =>
            {
                Err(Error::input(format!("the assembler failed ({status})")))
            }
            Some(Failure { status, .. }) => Err(Error::from(Fault {
                culprit: "the assembler".to_owned(),
                function: None,
                deed: "failed",
                detail: format!("{status}; -S shows what it was given for `{}`", self.path),
            })),
        }
    }

    /// The file's IR, unless it is assembly.
    fn module(&mut self, compiler: &Compiler) -> Result<Option<Module>> {
        match self.kind.clone() {
            Kind::Source(language) => {
                let translation = self.translate(compiler, &language, Action::COMPILE)?;
                translation.module.into_option().ok_or(Error::Reported).map(Some)
            }
            Kind::Ir => {
                let source = String::from_utf8(self.read()?)
                    .map_err(Error::io("read", Path::new(self.path)))?;
                text::parse(self.name(), &source, compiler.target).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn assembly(&mut self, compiler: &Compiler) -> Result<Vec<u8>> {
        match self.kind {
            Kind::AssemblyWithMacros => {
                Ok(self.translate(compiler, PREPROCESSOR, Action::PREPROCESS_ASSEMBLY)?.text.into())
            }
            _ => self.read(),
        }
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        self.contents.take().map_or_else(|| read(self.path), Ok)
    }

    fn name(&self) -> &str {
        if self.path == "-" { "<stdin>" } else { self.path }
    }

    /// Runs a front end, prints its diagnostics, and writes the dependency file.
    fn translate(
        &mut self,
        compiler: &Compiler,
        language: &str,
        action: Action,
    ) -> Result<Translation> {
        let Invocation { source, dependencies, output, .. } = self.invocation;
        flags::check(source.flags.iter(), compiler.registry.frontend(language)?)?;
        let request = SourceRequest {
            path: self.name().into(),
            text: self.read()?.into(),
            action,
            ..source.clone()
        };
        let translation = compiler.translate(language, &request)?;
        translation.diagnostics.iter().map(Rendered).for_each(output::report);
        if translation.failed() {
            return Err(Error::Reported);
        }
        if dependencies.wanted && (dependencies.file.is_some() || !dependencies.only) {
            let named = output.as_ref().filter(|output| *output != Path::new("-"));
            let default =
                named.map_or_else(|| self.beside("d"), |output| output.with_extension("d"));
            output::write(dependencies.file.as_ref().unwrap_or(&default), self.rule(&translation))?;
        }
        Ok(translation)
    }

    fn rule(&self, translation: &Translation) -> String {
        let Invocation { dependencies, output, stage, .. } = self.invocation;
        let target = output
            .clone()
            .filter(|_| *stage != Stage::Preprocess)
            .unwrap_or_else(|| self.beside("o"));
        dependencies::rule(
            dependencies,
            &target.to_string_lossy(),
            self.path,
            &translation.dependencies,
        )
    }
}

/// If it has none, whatever the assembler rejects is the compiler's fault.
fn has_inline_assembly(module: &Module) -> bool {
    !module.declarations.assembly.is_empty()
        || module
            .functions
            .iter()
            .any(|func| func.all_insts().any(|inst| func.opcode(inst) == Opcode::ASM))
}
