//! Sets a compile up from its command line: plugins, target, pipeline, and who listens.

use std::sync::Arc;
use std::{env, io};

use passel_host::observe::{
    self, DumpLayer, Dumper, Process, Remark, RemarkLayer, Timeline, TimelineLayer,
};
use passel_host::pipeline::{Builtins, Overrides, PipelineFiles};
use passel_host::run::{Jobs, Observer, Watchdog};
use passel_host::{Compiler, Error, Pipeline, Registry, Result, output};
use passel_sdk::abi::Linked;
use passel_sdk::target::Target;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use crate::{Invocation, Options, flags};

/// What an executable brings with it.
pub struct Installation {
    /// The plugins linked into it.
    pub plugins: &'static [&'static Linked],
    /// The standard pipelines.
    pub pipelines: Builtins,
    /// Makes the tools that a command line asks for.
    #[expect(clippy::type_complexity)]
    pub tools: fn(&Invocation, &mut Compiler) -> Result<Vec<Arc<dyn Tool>>>,
}

/// An observer that is also told which file each compile is of.
#[allow(unused_variables)]
pub trait Tool: Observer {
    /// A compile of `source` into `output` begins.
    fn begin_unit(&self, source: &str, output: &str) {}

    /// That compile has ended, well or badly.
    fn end_unit(&self, unit: &Unit) -> Result<()> {
        Ok(())
    }
}

/// What was heard during the compile of one file.
pub struct Unit {
    /// The file.
    pub source: String,
    /// Its spans, if any option asks for times.
    pub timeline: Timeline,
    /// Its remarks, if any option asks for them.
    pub remarks: Vec<Remark>,
    /// Why it failed, if it did.
    pub error: Option<Error>,
}

impl Installation {
    /// The front end and the target also go by `-O`, as for alias tags and `__OPTIMIZE__`. So a
    /// pipeline or passes given without it imply the level that they build on.
    pub(crate) fn infer_level(&self, invocation: &mut Invocation) -> Result<()> {
        let level =
            match (invocation.level, &invocation.options.pipeline, &invocation.options.passes) {
                (None, Some(name), _) => {
                    PipelineFiles::load(name, self.pipelines)?.standard().unwrap_or("O2")
                }
                (None, None, Some(_)) => "O2",
                _ => return Ok(()),
            };
        invocation.set_level(level);
        Ok(())
    }

    /// Reads the pipeline that `invocation` asks for, and finds the plugins that go with it.
    pub fn load(&self, invocation: &Invocation) -> Result<(PipelineFiles, Registry)> {
        let options = &invocation.options;
        let name = options.pipeline.as_deref().or(invocation.level).unwrap_or("O0");
        let files = PipelineFiles::load(name, self.pipelines)?;

        let mut registry = Registry::default();
        options.plugin.iter().rev().try_for_each(|path| registry.add_file(path))?;
        files.add_plugins(&mut registry)?;
        registry.add_environment()?;
        if let Ok(executable) = env::current_exe() {
            registry.add_installation(&executable)?;
        }
        self.plugins.iter().for_each(|plugin| registry.add_linked(plugin));
        Ok((files, registry))
    }

    /// The plugins, target and checked pipeline that `invocation` asks for.
    pub fn resolve(&self, invocation: &Invocation) -> Result<(Registry, Target, Pipeline)> {
        let (files, registry) = self.load(invocation)?;
        let target = registry.configure(&invocation.target)?;
        let Options { passes, disable, set, .. } = invocation.options.clone();
        let passes =
            passes.map(|names| names.into_iter().filter(|name| !name.is_empty()).collect());
        let flags = flags::in_force(invocation.source.flags.iter());
        let pipeline = Pipeline::resolve(
            &files,
            &Overrides { passes, disable, set, flags },
            &registry,
            target,
        )?;
        Ok((registry, target, pipeline))
    }
}

/// The `tracing` layers that the options ask for.
pub(crate) struct Listeners {
    timeline: Option<TimelineLayer>,
    remarks: RemarkLayer,
}

impl Listeners {
    /// With nobody listening there is no subscriber, and spans cost nothing.
    pub fn install(options: &Options) -> Result<Self> {
        let detailed = options.trace.is_some() || options.record.is_some();
        let timeline = (detailed || options.time_passes).then(TimelineLayer::default);
        let listeners = Self { timeline, remarks: RemarkLayer::default() };
        let layers = tracing_subscriber::registry()
            .with(listeners.timeline.clone())
            .with(listeners.remarks.clone())
            .with(DumpLayer);

        if let Some(filter) = env::var("PASSEL_LOG").ok().filter(|filter| !filter.is_empty()) {
            let filter: Targets =
                filter.parse().map_err(|error| Error::input(format!("PASSEL_LOG: {error}")))?;
            let log = tracing_subscriber::fmt::layer()
                .with_writer(io::stderr)
                .with_span_events(FmtSpan::CLOSE);
            layers.with(log.with_filter(filter)).init();
        } else if detailed {
            layers.with(LevelFilter::DEBUG).init();
        } else if options.time_passes
            || !options.remarks.is_empty()
            || !options.dump_after.is_empty()
        {
            layers.with(LevelFilter::INFO).init();
        }
        Ok(listeners)
    }

    fn take_timeline(&self) -> Timeline {
        self.timeline.as_ref().map(TimelineLayer::take).unwrap_or_default()
    }
}

/// A compiler, with the tools and listeners that watch it.
pub(crate) struct Session<'a> {
    pub compiler: Compiler,
    options: &'a Options,
    listeners: Listeners,
    tools: Vec<Arc<dyn Tool>>,
    /// The steps whose remarks are printed. A recording takes all of them.
    printed_remarks: Vec<String>,
    units: Vec<Unit>,
}

impl<'a> Session<'a> {
    pub fn new(
        installation: &Installation,
        invocation: &'a Invocation,
        mut compiler: Compiler,
        listeners: Listeners,
    ) -> Result<Self> {
        let options = &invocation.options;
        compiler.jobs = options.jobs.map_or(Jobs::Automatic, |jobs| Jobs::Fixed(jobs.get()));
        compiler.verify_each = options.verify_each;
        compiler.reparse_each = options.reparse_each;

        let mut printed_remarks = Vec::new();
        for selector in &options.remarks {
            match selector.as_str() {
                "*" => printed_remarks.extend(compiler.pipeline.walk().map(|step| step.id.clone())),
                _ => printed_remarks.extend(compiler.pipeline.select("--remarks", selector)?),
            }
        }
        compiler.remarks.extend(printed_remarks.iter().cloned());

        if !options.dump_after.is_empty() {
            let mut dumper =
                Dumper { functions: options.dump_function.clone(), ..Dumper::default() };
            for selector in &options.dump_after {
                match selector.as_str() {
                    "changed" => dumper.changes = true,
                    _ => dumper.steps.extend(compiler.pipeline.select("--dump-after", selector)?),
                }
            }
            compiler.never_skip.extend(dumper.steps.iter().cloned());
            compiler.observers.push(Arc::new(dumper));
            // Dumps are printed as they happen, so that those before a crash are seen.
            compiler.jobs = Jobs::Fixed(1);
        }
        if let Some(limit) = options.pass_timeout {
            compiler.observers.push(Watchdog::start(limit));
        }
        let tools = (installation.tools)(invocation, &mut compiler)?;
        compiler.observers.extend(tools.iter().map(|tool| tool.clone() as Arc<dyn Observer>));
        Ok(Self { compiler, options, listeners, tools, printed_remarks, units: Vec::new() })
    }

    /// Runs `compile`, which turns `source` into `output`, and reports what was heard meanwhile.
    pub fn unit(
        &mut self,
        source: &str,
        output: &str,
        compile: impl FnOnce(&Compiler) -> Result<()>,
    ) -> Result<()> {
        self.tools.iter().for_each(|tool| tool.begin_unit(source, output));
        let result = tracing::info_span!("compile", source).in_scope(|| compile(&self.compiler));
        let unit = Unit {
            source: source.to_owned(),
            timeline: self.listeners.take_timeline(),
            remarks: self.listeners.remarks.take(),
            error: result.clone().err(),
        };
        unit.remarks
            .iter()
            .filter(|remark| self.printed_remarks.contains(&remark.step))
            .for_each(output::report);
        let ended = self.tools.iter().try_for_each(|tool| tool.end_unit(&unit));
        self.units.push(unit);
        result.and(ended)
    }

    /// Prints the times and writes the trace.
    pub fn report(&self) -> Result<()> {
        let rest = self.listeners.take_timeline();
        let units =
            self.units.iter().map(|unit| Process { name: &unit.source, timeline: &unit.timeline });
        let link = (!rest.spans.is_empty()).then_some(Process { name: "link", timeline: &rest });
        let processes: Vec<_> = units.chain(link).collect();
        if self.options.time_passes {
            let rows =
                observe::totals_by(processes.iter().map(|process| process.timeline), |span| {
                    Some(span.pass)
                });
            output::report(observe::time_table("pass", &rows, usize::MAX));
        }
        if let Some(path) = &self.options.trace {
            output::write_with(path, |out| observe::write_trace(&processes, out))?;
        }
        Ok(())
    }
}
