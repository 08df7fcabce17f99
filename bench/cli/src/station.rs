//! `station`.

mod token;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use clap::Args;
use twinbench_files::plain;
use twinbench_job::details::filled;
use twinbench_job::{Procedures, Target};
use twinbench_station::{Access, Jobs};

use crate::failure::{Failure, Outcome};
use crate::record::Keeping;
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
    /// What to run on: twin, pi, serial:PORT, or serial: for the only board
    #[arg(long, default_value = "twin", value_name = "TARGET")]
    on: Target,
    /// The address to listen on, perhaps with a port. Beyond loopback, browsers need a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    listen: SocketAddr,
    /// The port; 0 takes any free one [default: 8733]
    #[arg(long)]
    port: Option<u16>,
    /// The token [default: $TWINBENCH_TOKEN, or beyond loopback one that is made once]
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

impl Station {
    pub fn run(mut self, procedures: Procedures, as_json: bool) -> Outcome {
        let jobs = self.jobs(procedures);
        if let Some(missing) = self.suites.iter().find(|path| !path.exists()) {
            return Err(Failure::usage(format!(
                "there is no {}; give a suite file or a folder",
                shown(missing)
            )));
        } else if jobs.is_empty() {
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
        let is_made = token.is_none() && !self.listen.ip().is_loopback();
        let token = if is_made { token::kept()? } else { token };
        let is_new = is_made && token.is_none();
        let access = Access::new(self.listen, token, names.clone()).map_err(Failure::usage)?;
        access.token().filter(|_| is_new).into_iter().for_each(token::keep);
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
        twinbench_station::serve(listener, access, jobs, &signals.stop)
            .map_err(|error| Failure::bench(format!("cannot serve the station: {error}")))?;
        Ok(signals.exit_code().unwrap_or(ExitCode::SUCCESS))
    }

    fn jobs(&self, procedures: Procedures) -> Jobs {
        let mut jobs = Jobs::new(self.suites.clone());
        jobs.procedures = procedures;
        jobs.on = self.on.clone();
        jobs.twin = self.twin.choice();
        jobs.speed = self.speed;
        jobs.keeping = self.keeping.always_kept();
        jobs.calibrations = self.calibrations.clone();
        jobs
    }
}
