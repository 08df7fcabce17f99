//! Writes the firmware, then asks the board for its version.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use twinbench_flash::{Firmware, FlashError, Probe, choose, probes};
use twinbench_link::Session;
use twinbench_protocol::Home;
use twinbench_serial::{SerialLink, only_board, ports};

use super::{Board, Flash};
use crate::failure::{Failure, Outcome};
use crate::terminal;

/// A Pico leaves USB as it restarts, and the system takes a moment to find it again.
const PICO_RETURN: Duration = Duration::from_secs(3);

impl From<FlashError> for Failure {
    fn from(error: FlashError) -> Self {
        if matches!(error, FlashError::BadFirmware(_)) {
            Self::usage(error)
        } else {
            Self::bench(error)
        }
    }
}

pub fn list(as_json: bool) -> Outcome {
    let probes: Vec<_> = probes().iter().map(Probe::to_string).collect();
    let ports: Vec<_> = ports().iter().map(ToString::to_string).collect();
    let line =
        |names: &[String]| if names.is_empty() { "none".to_owned() } else { names.join("; ") };
    let text = format!("Probes: {}\nSerial ports: {}", line(&probes), line(&ports));
    report(as_json, &text, &json!({ "probes": probes, "ports": ports }))
}

fn firmware(options: &Flash) -> Result<Firmware, FlashError> {
    let (installed, built) = match (options.board, &options.uf2) {
        (Some(Board::Pico), _) | (None, Some(_)) => (
            "pico.elf",
            "bench/firmware-pico/target/thumbv6m-none-eabi/release/twinbench-firmware-pico",
        ),
        _ => {
            ("nucleo.elf", "bench/firmware/target/thumbv7em-none-eabihf/release/twinbench-firmware")
        }
    };
    let program = std::env::current_exe().unwrap_or_default();
    let beside = ["../share/twinbench/firmware", "firmware"]
        .map(|it| program.with_file_name(it).join(installed));
    let found = [PathBuf::from(built)].into_iter().chain(beside).find(|path| path.is_file());
    Firmware::read(&options.elf.clone().or(found).unwrap_or(built.into()))
}

pub fn write_uf2(options: &Flash, place: &Path) -> Outcome {
    let firmware = firmware(options)?;
    let path = if place.is_dir() { place.join("twinbench.uf2") } else { place.to_owned() };
    let (shown, version) = (terminal::shown(&path), dotted(firmware.version()));
    // So that a slip of the hand overwrites nothing else, such as the ELF.
    if path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("uf2")) {
        return Err(Failure::usage(format!(
            "{shown} is no drive, and does not end in .uf2; plug the Pico in with BOOTSEL held, or name a file"
        )));
    }
    std::fs::write(&path, firmware.uf2()?).map_err(|error| {
        Failure::bench(format!(
            "cannot write {shown}: {error}; check the folder, and that you may write there"
        ))
    })?;
    let text = format!(
        "Version {version} is written as {shown}. A Pico starts it once it is on its drive; then use --on serial:"
    );
    report(options.json, &text, &json!({ "written": true, "version": version, "uf2": shown }))
}

pub fn write(options: &Flash) -> Outcome {
    let probe = choose(probes(), options.probe.as_deref())?;
    let firmware = firmware(options)?;
    let version = dotted(firmware.version());
    let mut board = probe.attach_to(firmware.home())?;
    if options.dry_run {
        let bytes = board.dry_run(&firmware)?;
        let text = format!(
            "Version {version} would take {bytes} bytes through {probe}. Nothing was written."
        );
        return report(
            options.json,
            &text,
            &json!({ "written": false, "version": version, "bytes": bytes }),
        );
    }

    let style = ProgressStyle::with_template("{bar:30.cyan/blue} {percent:>3} %  {msg}");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let written = board.write(&firmware, |progress| {
        bar.set_message(progress.stage.to_string());
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.done_bytes);
    });
    bar.finish_and_clear();
    written?;
    drop(board);

    let port = if firmware.home() == Home::Pico {
        std::thread::sleep(PICO_RETURN);
        options.port.clone().or_else(|| only_board().ok())
    } else {
        options.port.clone().or_else(|| own_port(&probe))
    };
    let port = port.ok_or("the board's serial port is not found; name it with --port".to_owned());
    let port = port.and_then(|port| confirm(&port, firmware.version()).map(|()| port)).map_err(
        |trouble| {
            Failure::bench(format!(
                "the firmware was written and verified, but not seen to run: {trouble}"
            ))
        },
    )?;
    let text =
        format!("Version {version} is written, verified and running. Use --on serial:{port}");
    report(options.json, &text, &json!({ "written": true, "version": version, "port": port }))
}

fn own_port(probe: &Probe) -> Option<String> {
    let serial = probe.serial()?;
    let is_its = |usb_serial: &str| usb_serial.eq_ignore_ascii_case(serial);
    ports()
        .into_iter()
        .find(|port| port.usb_serial.as_deref().is_some_and(is_its))
        .map(|port| port.path)
}

fn confirm(port: &str, expected: [u16; 3]) -> Result<(), String> {
    let session = SerialLink::open(port).and_then(|link| Session::open(Box::new(link)));
    let found = session.map_err(|error| error.to_string())?.identity().version;
    if found == expected {
        return Ok(());
    }
    Err(format!(
        "{port} answers as version {}, not {}; check that it is this board's port",
        dotted(found),
        dotted(expected)
    ))
}

fn dotted(version: [u16; 3]) -> String {
    version.map(|part| part.to_string()).join(".")
}

fn report(as_json: bool, text: &str, result: &Value) -> Outcome {
    if as_json {
        terminal::say_json(&format!("{result:#}"));
    } else {
        terminal::say(text);
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::mpsc;

    use twinbench_files::{Document, rig::Rig};
    use twinbench_twin::{Truth, Twin};

    use super::*;

    #[test]
    fn the_handshake_confirms_only_the_version_that_runs() {
        let files = twinbench_fixtures::find("motor-stand").unwrap();
        let rig = Rig::parse(Document::new("rig.toml", files.rig)).unwrap();
        let truth = Truth::parse(&Document::new("twin.toml", files.twin), &rig).unwrap();
        let parts: Vec<u16> =
            env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse().unwrap()).collect();
        let (stop, (sender, lines)) = (AtomicBool::new(false), mpsc::channel());
        let [same, other] = std::thread::scope(|scope| {
            scope.spawn(|| {
                let tell = move |event: twinbench_serial::Event| _ = sender.send(event.to_string());
                twinbench_serial::serve(&mut Twin::new(&truth, 1), &stop, tell)
            });
            let port = lines.recv().unwrap();
            let outcomes =
                [[parts[0], parts[1], parts[2]], [99, 0, 0]].map(|version| confirm(&port, version));
            stop.store(true, Ordering::Relaxed);
            outcomes
        });
        assert_eq!(same, Ok(()));
        assert!(other.unwrap_err().contains("not 99.0.0"));
    }
}
