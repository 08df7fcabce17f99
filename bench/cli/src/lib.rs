#![doc = include_str!("../README.md")]

mod analyze;
mod banner;
mod batch;
mod check;
mod coverage;
mod demo;
mod details;
mod failure;
mod fit;
mod flash;
mod init;
mod kinematics;
mod operator;
mod production;
mod progress;
mod record;
mod records;
mod rehearsal;
mod run;
mod screen;
mod serve;
mod signals;
mod station;
mod terminal;
mod twin;
mod units;

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use failure::Failure;
pub use twinbench_job::Procedures;

const EXIT_STATUSES: &str = "Exit status: 0 pass; 1 a limit failed; 2 bad usage or a bad file; \
    3 the bench could not measure; 4 inconclusive; 130 or 143 on a signal.";

const MANUAL_PAGE: &str = "twinbench.1";

/// A test bench for motors, strain gauges and machines, on real hardware or on a simulated twin
#[derive(Parser)]
#[command(name = "twinbench", bin_name = "twinbench", version, after_help = EXIT_STATUSES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run every built-in suite on the twin
    Demo(demo::Demo),
    /// Write the three files of a built-in rig, or of a motor from its data sheet, to edit
    Init(init::Init),
    /// Validate a suite, its rig and its twin, and rehearse it on the twin; no rig is touched
    Check(check::Check),
    /// Run a suite
    Run(run::RunSuite),
    /// Go on with a run that was cut off, from its last sound point
    Resume(run::Resume),
    /// Serve a web page that runs suites, draws the rig live and browses the history
    Station(station::Station),
    /// Judge a run's stored samples again, into a new folder
    Report(records::Report),
    /// List what differs between two runs or two builds
    Diff(records::Diff),
    /// Find runs by serial number or build, and draw their trends
    History(records::History),
    /// Write stored runs as CSV, or as OpenHTF records, to standard output
    Export(production::Export),
    /// Work out yield, capability and gauge R&R over stored runs
    Stats(production::Stats),
    /// Analyse logs from any instrument
    #[command(subcommand)]
    Analyze(analyze::Analyze),
    /// Work out a mechanism's poses, paths, workspace and forces, without a run
    Kinematics(kinematics::Kinematics),
    /// Check a new rig's link, chips, switches and motors, and say which wire to look at
    Doctor(run::Doctor),
    /// Write the firmware to a board
    Flash(flash::Flash),
    /// Inject every fault into the twin, and report which the suite catches
    Coverage(coverage::Coverage),
    /// Serve the twin on a serial port, fit it to a run, or list its faults
    #[command(subcommand)]
    Twin(twin::Twin),
    /// Print a file's JSON Schema, with which editors complete and check it
    #[command(after_help = "Example:\n  twinbench schema suite > suite.schema.json")]
    Schema {
        /// Which file
        file: FileKind,
    },
    /// Print the Python module of `script` steps, for an editor; a built-in instrument model to edit; or the manual page
    #[command(
        after_help = "Examples:\n  twinbench show twinbench.py > twinbench.py\n  twinbench show scpi-meter > my-meter.toml"
    )]
    Show {
        /// Which one
        #[arg(value_parser = PossibleValuesParser::new(carried().map(|(name, _)| name).chain([MANUAL_PAGE])))]
        name: String,
    },
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(twinbench completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum FileKind {
    Rig,
    Twin,
    Suite,
    Instrument,
}

/// The files that the program carries for users, by name.
fn carried() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("twinbench.py", twinbench_runner::PYTHON_MODULE)]
        .into_iter()
        .chain(twinbench_files::instrument::BUILT_IN)
}

fn show(name: &str) -> ExitCode {
    if name == MANUAL_PAGE {
        terminal::remember(
            clap_mangen::Man::new(Arguments::command()).render(&mut std::io::stdout()),
        );
    }
    carried().filter(|(own, _)| *own == name).for_each(|(_, text)| terminal::say(text.trim_end()));
    ExitCode::SUCCESS
}

fn schema(file: FileKind, procedures: &Procedures) -> ExitCode {
    terminal::say_json(&match file {
        FileKind::Rig => twinbench_files::rig::Rig::json_schema(),
        FileKind::Twin => twinbench_twin::Truth::json_schema(),
        FileKind::Suite => twinbench_runner::Suite::json_schema_with(procedures),
        FileKind::Instrument => twinbench_files::instrument::Model::json_schema(),
    });
    ExitCode::SUCCESS
}

fn completions(shell: Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "twinbench", &mut script);
    terminal::say(&String::from_utf8_lossy(&script));
    ExitCode::SUCCESS
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    main_with(Procedures::built_in())
}

/// The same, with these procedures wherever a suite is read.
pub fn main_with(procedures: Procedures) -> ExitCode {
    let Arguments { command, json } =
        Arguments::parse_from(kinematics::protect_minus_signs(std::env::args_os()));
    let outcome = match command {
        Command::Demo(demo) => demo.run(json),
        Command::Init(init) => init.run(json),
        Command::Check(check) => check.run(&procedures, json),
        Command::Run(run) => run.run(&procedures, json),
        Command::Resume(resume) => resume.run(&procedures, json),
        Command::Station(station) => station.run(procedures, json),
        Command::Report(report) => report.run(&procedures, json),
        Command::Diff(diff) => diff.run(json),
        Command::History(history) => history.run(json),
        Command::Export(export) => export.run(json),
        Command::Stats(stats) => stats.run(json),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Show { name } => Ok(show(&name)),
        Command::Schema { file } => Ok(schema(file, &procedures)),
        Command::Coverage(coverage) => coverage.run(&procedures, json),
        Command::Analyze(analyze) => analyze.run(json),
        Command::Kinematics(kinematics) => kinematics.run(json),
        Command::Doctor(doctor) => doctor.run(json),
        Command::Flash(flash) => flash.run(),
        Command::Twin(twin) => twin.run(&procedures, json),
    };
    outcome
        .and_then(|status| terminal::check_written().map(|()| status))
        .unwrap_or_else(Failure::report)
}
