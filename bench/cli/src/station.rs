//! `station`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use clap::Args;
use twinbench_files::rig::{Mechanism, mechanism};
use twinbench_files::{Document, plain};
use twinbench_results::Run;
use twinbench_runner::{Operator, Reply, Suite, Task, VirtualOperator};
use twinbench_station::{Access, Console, Offer, Order, Workshop};

use crate::details::{filled, humidity_percent, temperature_c};
use crate::failure::{Failure, Outcome};
use crate::hardware::Target;
use crate::job::Job;
use crate::record::{self, Keeping};
use crate::signals::Signals;
use crate::terminal::{self, shown};
use crate::twin::{self, TwinChoice};

const DEFAULT_PORT: u16 = 8733;

#[derive(Args)]
#[command(after_help = "It prints its address, and serves until Ctrl-C. Examples:
  twinbench station
  twinbench station stand/suite.toml --on pi --listen 0.0.0.0")]
pub struct Station {
    /// Suite files, or folders to look in [default: this folder, or else the built-in suites on the twin]
    #[arg(value_name = "SUITE")]
    suites: Vec<PathBuf>,
    /// What to run on: twin, pi or serial:PORT
    #[arg(long, default_value = "twin", value_name = "TARGET")]
    on: Target,
    /// The address to listen on, perhaps with a port. Beyond loopback, browsers need a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    listen: SocketAddr,
    /// The port; 0 takes any free one [default: 8733]
    #[arg(long)]
    port: Option<u16>,
    /// The token [default: $TWINBENCH_TOKEN, or beyond loopback a new one]
    #[arg(long)]
    token: Option<String>,
    /// A further name by which browsers reach this machine; may be given again
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
    /// Run the twin at this many times real time
    #[arg(long, value_name = "TIMES", default_value = "1", value_parser = twin::speed)]
    speed: f64,
    /// Where real sensors' calibrations are stored [default: calibrations, beside the rig file]
    #[arg(long, value_name = "DIR")]
    calibrations: Option<PathBuf>,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    twin: TwinChoice,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().to_lowercase().replace("localhost", "127.0.0.1");
    let without_port = |_| text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, DEFAULT_PORT));
    text.parse()
        .or_else(without_port)
        .map_err(|_| "give an address such as 0.0.0.0 or 127.0.0.1:8733")
}

/// The files with `[[step]]` tables in a folder, and in the folders just below it.
fn suites_in(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let is_suite = |path: &Path| {
        let is_toml = path.is_file()
            && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        is_toml
            && Document::read(path)
                .is_ok_and(|file| file.text().to_lowercase().contains("[[step]]"))
    };
    let found = paths.into_iter().flat_map(|path| match depth {
        1.. if path.is_dir() => suites_in(&path, depth - 1),
        _ => Vec::from_iter(
            is_suite(&path).then(|| path.strip_prefix(".").unwrap_or(&path).to_owned()),
        ),
    });
    found.collect()
}

/// Where a suite comes from.
enum Source {
    File(PathBuf),
    BuiltIn(&'static twinbench_fixtures::Fixture),
}

impl Source {
    fn id(&self) -> String {
        match self {
            Self::File(path) => shown(path),
            Self::BuiltIn(files) => files.name.to_owned(),
        }
    }

    fn read(&self) -> Result<Suite, String> {
        match self {
            Self::File(path) => Suite::read(path),
            Self::BuiltIn(files) => crate::demo::built_in(files).map(|(suite, _)| suite),
        }
        .map_err(|error| error.to_string())
    }
}

/// A person who leaves the prompts to the twin's operator, and can still pause.
struct Onlooker<'a>(&'a mut dyn Operator);

impl Operator for Onlooker<'_> {
    fn ask(&mut self, task: &Task) -> Reply {
        VirtualOperator.ask(task)
    }

    fn is_paused(&self) -> bool {
        self.0.is_paused()
    }

    fn note_motion(&mut self, may_move: bool) {
        self.0.note_motion(may_move);
    }
}

impl Station {
    pub fn run(mut self, as_json: bool) -> Outcome {
        if let Some(missing) = self.suites.iter().find(|path| !path.exists()) {
            return Err(Failure::usage(format!(
                "there is no {}; give a suite file or a folder",
                shown(missing)
            )));
        } else if self.sources().is_empty() {
            return Err(Failure::usage(
                "no suite was found; give a suite file, or make one with `twinbench init`",
            ));
        }
        self.listen.set_port(self.port.unwrap_or(self.listen.port()));
        let own_name = fs::read_to_string("/etc/hostname").ok().and_then(|name| filled(&name));
        let own_names = own_name.into_iter().filter(|_| !self.listen.ip().is_loopback());
        let names: Vec<_> = self
            .host_name
            .iter()
            .cloned()
            .chain(own_names.flat_map(|name| [name.clone() + ".local", name]))
            .collect();
        let token =
            self.token.take().or(env::var("TWINBENCH_TOKEN").ok().and_then(|token| filled(&token)));
        let access = Access::new(self.listen, token, names.clone()).map_err(Failure::usage)?;
        let signals = Signals::catch()?;
        let bound = TcpListener::bind(self.listen)
            .and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (local, listener) = bound.map_err(|error| {
            Failure::usage(format!(
                "cannot listen on {}: {error}; give another --port or --listen",
                self.listen
            ))
        })?;
        let host = match names.first() {
            _ if !local.ip().is_unspecified() => local.to_string(),
            name => format!(
                "{}:{}",
                name.map_or(Ipv4Addr::LOCALHOST.to_string(), |name| plain(name)),
                local.port()
            ),
        };
        let url = format!(
            "http://{host}/{}",
            access.token().map(|token| format!("?token={token}")).unwrap_or_default()
        );
        terminal::say(&if as_json { serde_json::json!({ "url": url }).to_string() } else { url });
        terminal::note(
            "Open that address in a browser. Ctrl-C stops the rig and closes the station.",
        );
        twinbench_station::serve(listener, access, self, &signals.stop)
            .map_err(|error| Failure::bench(format!("cannot serve the station: {error}")))?;
        Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
    }

    fn sources(&self) -> Vec<Source> {
        let here = [PathBuf::from(".")];
        let given = if self.suites.is_empty() { &here[..] } else { &self.suites };
        let paths = given
            .iter()
            .flat_map(|path| if path.is_dir() { suites_in(path, 1) } else { vec![path.clone()] });
        let found: Vec<_> = paths.map(Source::File).collect();
        if found.is_empty() && self.suites.is_empty() && matches!(self.on, Target::Twin) {
            return twinbench_fixtures::ALL.iter().map(Source::BuiltIn).collect();
        }
        found
    }

    fn job(&self, order: &Order) -> Result<Job, Failure> {
        let source = self.sources().into_iter().find(|source| source.id() == order.suite);
        let source = source.ok_or_else(|| {
            Failure::usage("the station does not offer that suite; reload the page")
        })?;
        let mut suite = source.read().map_err(Failure::usage)?;
        filled(&order.variant)
            .iter()
            .try_for_each(|name| suite.choose_variant(name))
            .map_err(Failure::usage)?;
        suite.select(filled(&order.only).as_slice()).map_err(Failure::usage)?;
        let twin = match source {
            Source::BuiltIn(files) => {
                Some(self.twin.load_from(Document::new("twin.toml", files.twin), &suite.rig)?)
            }
            Source::File(_) => self.twin.load_for(&self.on, &suite.rig)?,
        };
        let mut run = self.keeping.begin(&suite.title);
        let read = |text: &str, number: fn(&str) -> Result<f64, String>| {
            filled(text).map(|text| number(&text)).transpose().map_err(Failure::usage)
        };
        (run.dut, run.operator) = (filled(&order.dut).or(run.dut), filled(&order.operator));
        run.ambient_temperature_c = read(&order.temperature, temperature_c)?;
        run.ambient_humidity_percent = read(&order.humidity, humidity_percent)?;
        let mut job = Job::new(suite, run, self.on.clone(), twin, self.keeping.out())?;
        job.store_calibrations(self.calibrations.clone());
        Ok(job)
    }

    fn attend(
        &self,
        job: Job,
        virtual_operator: bool,
        console: &Console,
    ) -> Result<Option<Run>, Failure> {
        let connection = job.connect(Some(self.speed))?;
        let simulated = connection.as_ref().is_ok_and(|session| session.identity().simulated);
        let (mut person, mut watcher) =
            console.attend(&job.run, simulated, &job.suite.rig, &job.durations_s());
        let operator: &mut dyn Operator =
            if simulated && virtual_operator { &mut Onlooker(&mut person) } else { &mut person };
        if connection.is_ok() && !job.confirm(operator, console.stop()) {
            return Ok(None);
        }
        let (mut run, folder) =
            job.carry_out(connection, operator, &mut watcher, console.stop())?;
        record::write_reports(&mut run, &folder).map_err(Failure::bench)?;
        Ok(Some(run))
    }
}

impl Workshop for Station {
    fn results(&self) -> &Path {
        self.keeping.out()
    }

    fn offers(&self) -> Vec<Offer> {
        self.sources()
            .iter()
            .map(|source| Offer::new(source.id(), source.read().as_ref().map_err(Clone::clone)))
            .collect()
    }

    fn five_bar(&self) -> Option<mechanism::FiveBar> {
        let built_in = twinbench_fixtures::find("five-bar").map(Source::BuiltIn);
        let files = self.sources().into_iter().filter(|source| matches!(source, Source::File(_)));
        files.chain(built_in).find_map(|source| match source.read().ok()?.rig.mechanism? {
            Mechanism::FiveBar(own) => Some(own),
            _ => None,
        })
    }

    fn start(&self, order: &Order, console: &Console) -> Result<Option<Run>, String> {
        self.job(order)
            .and_then(|job| self.attend(job, order.virtual_operator, console))
            .map_err(Failure::into_reason)
    }

    fn resume(&self, folder: &Path, console: &Console) -> Result<Option<Run>, String> {
        let job = Job::resume(folder, Some(self.on.clone()));
        job.and_then(|job| self.attend(job, false, console)).map_err(Failure::into_reason)
    }
}
