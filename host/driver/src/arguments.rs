//! Reads a command line in gcc's conventions, and hands passel's own options to clap.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::{CommandFactory, Parser};
use passel_host::{Error, Result};
use passel_sdk::plugin::{MacroEdit, SourceRequest};
use passel_sdk::target::TargetOptions;

use crate::{Options, flags};

/// A whole command line of `cc`, `run` or `opt`.
#[derive(Default)]
pub struct Invocation {
    /// passel's own options.
    pub options: Options,
    /// The standard pipeline that `-O` picks.
    pub level: Option<&'static str>,
    /// What the target is configured from.
    pub target: TargetOptions,
    /// What applies to every source file.
    pub source: SourceRequest,
    pub(crate) stage: Stage,
    pub(crate) output: Option<PathBuf>,
    /// Files and linker options, whose order matters.
    pub(crate) inputs: Vec<Input>,
    pub(crate) assembler: Vec<String>,
    pub(crate) dependencies: Dependencies,
    /// A question such as `-dumpmachine`, to answer instead of compiling.
    pub(crate) query: Option<String>,
    pub(crate) verbose: bool,
    pub(crate) program_arguments: Vec<String>,
    /// What clap has to say instead: help, or a usage error.
    pub(crate) usage: Option<clap::Error>,
}

/// Where to stop. The earliest one asked for wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Preprocess,
    CheckSyntax,
    Text,
    Object,
    #[default]
    Link,
}

pub(crate) enum Input {
    File { path: String, language: Option<String> },
    LinkerOption(String),
}

/// The `-M` options.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub wanted: bool,
    /// `-M` and `-MM` write nothing else.
    pub only: bool,
    pub system_headers: bool,
    pub phony_targets: bool,
    pub file: Option<PathBuf>,
    pub targets: Vec<String>,
}

const MOST_RESPONSE_FILES: usize = 2000;

const LINKER_SWITCHES: &[&str] = &[
    "-shared",
    "--shared",
    "-static",
    "--static",
    "-static-pie",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "-export-dynamic",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
    "-nolibc",
    "-s",
    "-r",
    "-static-libgcc",
    "-shared-libgcc",
    "-symbolic",
];

impl Invocation {
    /// Parses `arguments`, which do not include the command's name.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let mut reader = Reader {
            invocation: Self::default(),
            rest: arguments.iter().cloned().collect(),
            own: Vec::new(),
            language: None,
            response_files: 0,
            is_ofast: false,
        };
        while let Some(argument) = reader.rest.pop_front() {
            reader.read(&argument)?;
        }
        let mut invocation = reader.invocation;
        if reader.is_ofast {
            // It goes first, so that any flag can override it.
            let flags = &mut invocation.source.flags;
            *flags = ["-ffast-math"].into_iter().chain(flags.iter()).collect();
        }
        // Most compiles have none of these, and building clap's tables takes time.
        if !reader.own.is_empty() {
            match Options::try_parse_from(&reader.own) {
                Ok(options) => invocation.options = options,
                Err(usage) => invocation.usage = Some(usage),
            }
        }
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let options = &mut invocation.options;
        options.pipeline = options.pipeline.take().or_else(|| variable("PASSEL_PIPELINE"));
        options.record =
            options.record.take().or_else(|| variable("PASSEL_RECORD").map(PathBuf::from));
        invocation.target.triple = options.target.clone().unwrap_or_default().into();
        invocation.target.sysroot = options.sysroot.clone().unwrap_or_default().into();
        invocation.source.sysroot = invocation.target.sysroot.clone();
        let SourceRequest { flags, include_directories, system_directories, .. } =
            &mut invocation.source;
        invocation.target.fast_math = flags.switch("-ffast-math") == Some(true)
            && flags.switch("-funsafe-math-optimizations") != Some(false);
        for (name, list) in [("CPATH", include_directories), ("C_INCLUDE_PATH", system_directories)]
        {
            for directory in variable(name).iter().flat_map(|path| path.split(':')) {
                list.push(if directory.is_empty() { "." } else { directory }.into());
            }
        }
        Ok(invocation)
    }

    /// Like [`Invocation::parse`], for a command that has its own `--help`.
    pub fn parse_strictly(arguments: &[String]) -> Result<Self> {
        let mut invocation = Self::parse(arguments)?;
        let Some(usage) = invocation.usage.take() else { return Ok(invocation) };
        crate::explain(&usage).and(Err(Error::Reported))
    }

    /// Acts as the `-O` option for the standard pipeline `level` does.
    pub(crate) fn set_level(&mut self, level: &'static str) {
        self.level = Some(level);
        self.target.optimize_size = level == "Os";
        self.source.flags.push(&format!("-{level}"));
    }

    /// The files named, each with the language that `-x` gave it.
    pub fn files(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.inputs.iter().filter_map(|input| match input {
            Input::File { path, language } => Some((path.as_str(), language.as_deref())),
            Input::LinkerOption(_) => None,
        })
    }
}

struct Reader {
    invocation: Invocation,
    rest: VecDeque<String>,
    /// The arguments that are clap's to parse.
    own: Vec<String>,
    language: Option<String>,
    response_files: usize,
    /// The last `-O` so far is `-Ofast`.
    is_ofast: bool,
}

impl Reader {
    fn read(&mut self, argument: &str) -> Result<()> {
        if let Some(path) = argument.strip_prefix('@') {
            return self.read_response_file(Path::new(path));
        }
        if argument == "-" || !argument.starts_with('-') {
            let language = self.language.clone();
            self.invocation.inputs.push(Input::File { path: argument.to_owned(), language });
            return Ok(());
        }
        if self.read_switch(argument)
            || self.read_valued(argument)?
            || self.read_family(argument)?
        {
            return Ok(());
        }
        Err(Error::input(format!("the option `{argument}` is not supported")))
    }

    fn read_response_file(&mut self, path: &Path) -> Result<()> {
        self.response_files += 1;
        if self.response_files > MOST_RESPONSE_FILES {
            return Err(Error::input(format!("`@{}` goes round in a circle", path.display())));
        }
        let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        self.push_front(words.ok_or("a quotation is not closed").map_err(Error::io("read", path))?);
        Ok(())
    }

    fn push_front(&mut self, arguments: Vec<String>) {
        arguments.into_iter().rev().for_each(|argument| self.rest.push_front(argument));
    }

    fn link_with(&mut self, option: &str) {
        self.invocation.inputs.push(Input::LinkerOption(option.to_owned()));
    }

    /// Options that are spelled in full.
    fn read_switch(&mut self, argument: &str) -> bool {
        let invocation = &mut self.invocation;
        match argument {
            "--" => invocation.program_arguments = self.rest.drain(..).collect(),
            "-E" => invocation.stage = Stage::Preprocess,
            "-fsyntax-only" => invocation.stage = invocation.stage.min(Stage::CheckSyntax),
            "-S" => invocation.stage = invocation.stage.min(Stage::Text),
            "-c" => invocation.stage = invocation.stage.min(Stage::Object),
            "-M" | "-MM" | "-MD" | "-MMD" => {
                invocation.dependencies.wanted = true;
                invocation.dependencies.system_headers = !argument.starts_with("-MM");
                if !argument.ends_with('D') {
                    invocation.dependencies.only = true;
                    invocation.stage = Stage::Preprocess;
                }
            }
            "-MP" => invocation.dependencies.phony_targets = true,
            "-v" | "--verbose" => invocation.verbose = true,
            "-h" => self.own.push("--help".to_owned()),
            "--version" | "-dumpmachine" | "-dumpversion" | "-dumpfullversion" => {
                invocation.query = Some(argument.to_owned());
            }
            "-pipe" | "-no-canonical-prefixes" => {}
            "--pedantic" => invocation.source.flags.push("-pedantic"),
            "-ansi" | "-w" | "-pedantic" | "-pedantic-errors" | "-nostdinc" | "-undef" | "-P"
            | "-dM" | "-MG" | "-trigraphs" => {
                invocation.source.flags.push(argument);
            }
            "-pthread" => {
                invocation.source.flags.push(argument);
                self.link_with(argument);
            }
            _ if LINKER_SWITCHES.contains(&argument) => self.link_with(argument),
            _ => return false,
        }
        true
    }

    /// Options whose value is joined to them or is the next argument.
    fn read_valued(&mut self, argument: &str) -> Result<bool> {
        const NAMES: &[&str] = &[
            "-o",
            "-x",
            "-I",
            "-D",
            "-U",
            "-L",
            "-l",
            "-u",
            "-T",
            "-z",
            "-e",
            "-B",
            "-MF",
            "-MT",
            "-MQ",
            "-include",
            "-isystem",
            "-iquote",
            "-idirafter",
            "-isysroot",
            "-target",
            "--param",
            "-Xlinker",
            "-Xassembler",
            "-Xpreprocessor",
        ];
        let Some(&name) = NAMES.iter().find(|name| argument.starts_with(*name)) else {
            return Ok(false);
        };
        let value = match &argument[name.len()..] {
            "" => self
                .rest
                .pop_front()
                .ok_or_else(|| Error::input(format!("`{name}` needs a value")))?,
            joined => joined.to_owned(),
        };
        let Invocation { source, dependencies, .. } = &mut self.invocation;
        match name {
            "-o" => self.invocation.output = Some(value.into()),
            "-x" => self.language = (value != "none").then_some(value),
            "-I" => source.include_directories.push(value.into()),
            "-isystem" => source.system_directories.push(value.into()),
            "-iquote" => source.quote_directories.push(value.into()),
            "-idirafter" => source.late_directories.push(value.into()),
            "-include" => source.forced_includes.push(value.into()),
            "-D" => {
                let (name, replacement) = value.split_once('=').unwrap_or((&value, "1"));
                source
                    .macros
                    .push(MacroEdit { name: name.into(), value: Some(replacement.into()).into() });
            }
            "-U" => source.macros.push(MacroEdit { name: value.into(), value: None.into() }),
            "-MF" => dependencies.file = Some(value.into()),
            "-MT" => dependencies.targets.push(value),
            "-MQ" => dependencies.targets.push(crate::cc::quote_for_make(&value)),
            "-isysroot" => self.own.push(format!("--sysroot={value}")),
            "-target" => self.own.push(format!("--target={value}")),
            "-Xassembler" => self.invocation.assembler.push(value),
            "-Xpreprocessor" => self.rest.push_front(value),
            // These tune gcc's own optimizations.
            "--param" => {}
            _ => {
                self.link_with(name);
                self.link_with(&value);
            }
        }
        Ok(true)
    }

    /// Options that are known by how they begin.
    fn read_family(&mut self, argument: &str) -> Result<bool> {
        let Invocation { source, target, assembler, .. } = &mut self.invocation;
        let list = |text: &str| text.split(',').map(str::to_owned).collect::<Vec<_>>();
        if argument.starts_with("-print-") || argument.starts_with("--print-") {
            self.invocation.query = Some(argument.to_owned());
        } else if argument.starts_with("-std=") || argument.starts_with("--std=") {
            source.flags.push(&argument.replace("--", "-"));
        } else if let Some(name) = argument.strip_prefix("--") {
            self.own.push(argument.to_owned());
            if !name.contains('=') && takes_value(name) {
                self.own.extend(self.rest.pop_front());
            }
        } else if argument.starts_with("-Wl,") || argument.starts_with("-fuse-ld=") {
            self.link_with(argument);
        } else if let Some(options) = argument.strip_prefix("-Wa,") {
            assembler.extend(list(options));
        } else if let Some(options) = argument.strip_prefix("-Wp,") {
            let mut options = list(options);
            // The preprocessor's own `-MD` names its file.
            if options.len() > 1 && ["-MD", "-MMD"].contains(&options[0].as_str()) {
                options.insert(1, "-MF".to_owned());
            }
            self.push_front(options);
        } else if argument.starts_with("-W") || argument.starts_with("-f") {
            flags::configure_target(argument, target);
            if let Some(map) = flags::debug_prefix_map(argument) {
                assembler.extend(["--debug-prefix-map", map].map(str::to_owned));
            }
            source.flags.push(argument);
        } else if let Some(level) = argument.strip_prefix("-O") {
            let Some(pipeline) = standard_pipeline(level) else { return Ok(false) };
            self.is_ofast = level == "fast";
            self.invocation.set_level(pipeline);
        } else if let Some(kind) = argument.strip_prefix("-g") {
            return Ok(self.read_debug_level(kind));
        } else if let Some(option) = argument.strip_prefix("-m") {
            match option.split_once('=') {
                Some(("arch", name)) => target.march = name.into(),
                Some(("cpu", name)) => target.mcpu = name.into(),
                Some(("tune", name)) => target.mtune = name.into(),
                Some(("abi", name)) => target.mabi = name.into(),
                _ => target.flags.push(option.into()),
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn read_debug_level(&mut self, kind: &str) -> bool {
        let format = kind.trim_end_matches(|c: char| c.is_ascii_digit());
        if ["", "gdb", "dwarf", "dwarf-", "line-tables-only"].contains(&format) {
            self.invocation.target.debug_lines = !kind.ends_with('0');
            self.invocation.source.flags.push(&format!("-g{kind}"));
            return true;
        }
        ["z", "z=zlib", "z=none", "column-info", "strict-dwarf", "record-gcc-switches"]
            .contains(&kind.trim_start_matches("no-"))
    }
}

fn standard_pipeline(level: &str) -> Option<&'static str> {
    Some(match level {
        "0" => "O0",
        "" | "1" | "g" => "O1",
        "2" => "O2",
        "s" | "z" => "Os",
        _ if level == "fast" || level.parse::<u8>().is_ok() => "O3",
        _ => return None,
    })
}

/// Whether passel's option `--name` takes the next argument as its value.
fn takes_value(name: &str) -> bool {
    Options::command().get_arguments().any(|option| {
        option.get_long() == Some(name)
            && option.get_action().takes_values()
            && !option.is_require_equals_set()
    })
}
