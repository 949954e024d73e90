//! `passel cc`, `run` and `opt`: which files go through which stages, and where the results go.

mod dependencies;
mod toolchain;
mod unit;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use passel_host::error::Rendered;
use passel_host::output::{self, Scratch, StagedFile};
use passel_host::{Compiler, Error, Result, text};
use passel_sdk::plugin::{Diagnostic, Property, Scope, Severity};

pub(crate) use self::dependencies::quote_for_make;
use self::toolchain::{Toolchain, shell_status};
use self::unit::{Job, Kind};
use crate::arguments::{Input, Stage};
use crate::session::{Listeners, Session};
use crate::{Emit, Installation, Invocation, Mode, flags};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs one of the compiling commands, and returns its exit status.
pub fn compile(installation: &Installation, mode: Mode, arguments: &[String]) -> Result<u8> {
    let mut invocation = Invocation::parse(arguments)?;
    if let Some(usage) = &invocation.usage {
        return crate::explain(usage);
    }
    if invocation.query.is_some() || (invocation.verbose && invocation.inputs.is_empty()) {
        return answer(installation, &invocation).map(|()| 0);
    }
    let contents = apply_mode(mode, &mut invocation)?;
    installation.infer_level(&mut invocation)?;
    let listeners = Listeners::install(&invocation.options)?;
    let compiler = make_compiler(installation, &invocation)?;
    let mut build = Build {
        toolchain: Toolchain { target: compiler.target, invocation: &invocation },
        session: Session::new(installation, &invocation, compiler, listeners)?,
        invocation: &invocation,
        contents,
        preprocessed: Vec::new(),
        objects: Vec::new(),
    };

    let program = if mode == Mode::Run && invocation.output.is_none() {
        Some(Scratch::new("")?)
    } else {
        None
    };
    let built = build.run(program.as_ref().map(Scratch::path));
    built.and(build.session.report())?;
    if mode != Mode::Run {
        return Ok(0);
    }
    let program = program
        .as_ref()
        .map_or_else(|| Path::new(".").join(build.executable()), |file| file.path().into());
    let mut command = build.toolchain.launcher(&program)?;
    let status = build.toolchain.start(command.args(&invocation.program_arguments))?.wait()?;
    if status.code().is_none() {
        output::report(format!("passel: the program was ended by {status}"));
    }
    Ok(shell_status(status))
}

/// Fills in what `mode` implies. For `opt` that means reading its file, whose bytes it returns.
fn apply_mode(mode: Mode, invocation: &mut Invocation) -> Result<Option<Vec<u8>>> {
    // The linker may be given a library, or a question such as `-Wl,--version`.
    let is_input = |input: &Input| match input {
        Input::File { .. } => true,
        Input::LinkerOption(option) => {
            ["-l", "-Wl,", "-Xlinker"].iter().any(|start| option.starts_with(start))
        }
    };
    if !invocation.inputs.iter().any(is_input) {
        return Err(Error::input("no input files"));
    }
    if mode != Mode::Run && !invocation.program_arguments.is_empty() {
        return Err(Error::input("only `passel run` takes arguments after `--`"));
    }
    let mut contents = None;
    if mode == Mode::Opt {
        let [Input::File { path, language }] = &mut invocation.inputs[..] else {
            return Err(Error::input("`passel opt` takes one file"));
        };
        if path == "-" {
            language.get_or_insert_with(|| "ir".to_owned());
        }
        let bytes = contents.insert(unit::read(path)?);
        if invocation.target.triple.is_empty() && (path == "-" || path.ends_with(".pir")) {
            invocation.target.triple =
                text::declared_target(&String::from_utf8_lossy(bytes)).unwrap_or_default().into();
        }
        let options = &mut invocation.options;
        options.verify_each = true;
        if options.pipeline.is_none() && invocation.level.is_none() && options.emit.is_none() {
            options.passes.get_or_insert_default();
        } else if options.passes.is_none() {
            options.emit.get_or_insert(Emit::Ir);
        }
    }
    if mode == Mode::Opt || invocation.options.emit.is_some() {
        invocation.stage = invocation.stage.min(Stage::Text);
        invocation.output.get_or_insert_with(|| "-".into());
    }
    if mode == Mode::Run && invocation.stage != Stage::Link {
        return Err(Error::input("`passel run` needs a whole program: drop -c, -S, -E or --emit"));
    }
    Ok(contents)
}

fn make_compiler(installation: &Installation, invocation: &Invocation) -> Result<Compiler> {
    let (registry, target, mut pipeline) = installation.resolve(invocation)?;
    let options = &invocation.options;
    match options.emit {
        Some(Emit::Ir) => pipeline.stop_before(|step| {
            step.pass
                .breaks()
                .iter()
                .any(|broken| [Property::PORTABLE, Property::IR].contains(broken))
        }),
        Some(Emit::Mir) => pipeline.stop_before(|step| step.pass.scope() == Scope::EMIT),
        None if options.passes.is_some() && invocation.stage == Stage::Text => {}
        _ if invocation.stage < Stage::Text || pipeline.emits() => {}
        _ => {
            return Err(Error::input(
                "the pipeline does not end in `emit`, so it makes no assembly",
            ));
        }
    }
    Compiler::new(registry, target, pipeline)
}

fn answer(installation: &Installation, invocation: &Invocation) -> Result<()> {
    let target = || installation.load(invocation)?.1.configure(&invocation.target);
    match invocation.query.as_deref() {
        Some("--version") => output::print(format!("passel {VERSION}\n")),
        Some("-dumpversion" | "-dumpfullversion") => output::print(format!("{VERSION}\n")),
        Some("-dumpmachine") => output::print(format!("{}\n", target()?.identity().triple)),
        // These ask where the linker finds things.
        Some(question) => {
            let toolchain = Toolchain { target: target()?, invocation };
            toolchain.run(toolchain.linker()?.arg(question))
        }
        None => {
            output::report(format!(
                "passel version {VERSION}\nTarget: {}",
                target()?.identity().triple
            ));
            Ok(())
        }
    }
}

struct Build<'a> {
    invocation: &'a Invocation,
    session: Session<'a>,
    toolchain: Toolchain<'a>,
    /// The bytes of the only file, if they have been read already.
    contents: Option<Vec<u8>>,
    preprocessed: Vec<u8>,
    objects: Vec<Scratch>,
}

impl Build<'_> {
    /// Like gcc, goes on to the other files after one fails. A link goes to `program` if given.
    fn run(&mut self, program: Option<&Path>) -> Result<()> {
        self.require_one_output()?;
        let mut link_line: Vec<PathBuf> = Vec::new();
        let mut failed = false;
        for input in &self.invocation.inputs {
            match input {
                Input::LinkerOption(option) => link_line.push(option.into()),
                Input::File { path, language } => match self.file(path, language.as_deref()) {
                    Ok(object) => link_line.extend(object),
                    Err(fault @ Error::Fault(_)) => return Err(fault),
                    Err(error) => {
                        failed = true;
                        if !matches!(error, Error::Reported) {
                            output::report(error);
                        }
                    }
                },
            }
        }
        let Invocation { stage, output, dependencies, .. } = self.invocation;
        match stage {
            _ if failed => Err(Error::Reported),
            Stage::Preprocess if dependencies.only && dependencies.file.is_some() => Ok(()),
            Stage::Preprocess => {
                output::write(output.as_deref().unwrap_or(Path::new("-")), &self.preprocessed)
            }
            Stage::Link => self.link(&link_line, program),
            _ => Ok(()),
        }
    }

    fn require_one_output(&self) -> Result<()> {
        let Invocation { stage, output, .. } = self.invocation;
        let is_compiled = |&(path, language): &(&str, Option<&str>)| {
            let kind = Kind::of(path, language, *stage, &self.session.compiler.registry);
            kind.is_ok_and(|kind| kind != Kind::LinkerInput)
        };
        if matches!(stage, Stage::Preprocess | Stage::Text | Stage::Object)
            && output.as_ref().is_some_and(|output| output != Path::new("-"))
            && self.invocation.files().filter(is_compiled).count() > 1
        {
            return Err(Error::input(
                "-o cannot go with -c, -S or -E when there are several files",
            ));
        }
        Ok(())
    }

    /// Takes one file through its stages, and returns what stands for it on the link line.
    fn file(&mut self, path: &str, language: Option<&str>) -> Result<Option<PathBuf>> {
        let invocation = self.invocation;
        let kind = Kind::of(path, language, invocation.stage, &self.session.compiler.registry)?;
        let mut job = Job { invocation, path, kind, contents: self.contents.take() };
        let destination = match invocation.stage {
            Stage::Link => self.executable().to_owned(),
            Stage::Object => invocation.output.clone().unwrap_or_else(|| job.beside("o")),
            Stage::Text => invocation.output.clone().unwrap_or_else(|| job.beside("s")),
            Stage::Preprocess | Stage::CheckSyntax => {
                invocation.output.clone().unwrap_or_else(|| "-".into())
            }
        };
        if path != "-" {
            refuse_overwriting(Path::new(path), &destination)?;
        }
        if job.kind == Kind::LinkerInput {
            if invocation.stage != Stage::Link {
                let message = format!("`{path}` is for the linker, which does not run");
                output::report(Rendered(&Diagnostic::new(Severity::WARNING, message)));
            }
            return Ok(Some(path.into()));
        }

        let mut object = None;
        self.session.unit(path, &destination.to_string_lossy(), |compiler| {
            match invocation.stage {
                Stage::Preprocess => {
                    job.preprocess(compiler).map(|text| self.preprocessed.extend(text))
                }
                Stage::CheckSyntax => job.check_syntax(compiler),
                Stage::Text => job.write_text(compiler, &destination),
                Stage::Object => {
                    let staged = StagedFile::new(&destination)?;
                    job.write_object(compiler, staged.path())?;
                    staged.commit()
                }
                Stage::Link => {
                    job.write_object(compiler, object.insert(Scratch::new(".o")?).path())
                }
            }
        })?;
        let link_name = object.as_ref().map(|object| object.path().to_owned());
        self.objects.extend(object);
        Ok(link_name)
    }

    fn executable(&self) -> &Path {
        self.invocation.output.as_deref().unwrap_or(Path::new("a.out"))
    }

    fn link(&self, link_line: &[PathBuf], program: Option<&Path>) -> Result<()> {
        let _span = tracing::info_span!("link").entered();
        // gcc links other libraries for some flags, so they matter even with nothing to compile.
        let flags = &self.invocation.source.flags;
        if self.objects.is_empty() && flags.value("-f").is_some() {
            flags::check(
                flags.iter(),
                self.session.compiler.registry.frontend(unit::PREPROCESSOR)?,
            )?;
        }
        let link = |output: &Path| {
            let mut command: Command = self.toolchain.linker()?;
            self.toolchain.run(command.args(link_line).arg("-o").arg(output))
        };
        if let Some(program) = program {
            return link(program);
        }
        let staged = StagedFile::new(self.executable())?;
        link(staged.path())?;
        // A linker that only answered a question has written nothing.
        if fs::metadata(staged.path()).is_ok_and(|file| file.len() > 0) {
            staged.commit()
        } else {
            Ok(())
        }
    }
}

fn refuse_overwriting(input: &Path, output: &Path) -> Result<()> {
    let source = fs::metadata(input).map_err(Error::io("read", input))?;
    let same = |other: fs::Metadata| (other.dev(), other.ino()) == (source.dev(), source.ino());
    if source.is_file() && fs::metadata(output).is_ok_and(same) {
        return Err(Error::input(format!(
            "the output would overwrite the input `{}`",
            input.display()
        )));
    }
    Ok(())
}
