//! The Pi loop's lateness around the twin's three servos, beside a loop that only sleeps.
//! The two take turns, so that both meet the same load. Run it as root, for `SCHED_FIFO`.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use twinbench_files::Document;
use twinbench_files::rig::Rig;
use twinbench_link::Session;
use twinbench_pi::{PiLink, become_real_time};
use twinbench_protocol::{Command, Set};
use twinbench_twin::{Truth, Twin};

const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(1);
const MAX_RATIO: f64 = 1.5;

/// The median and the 99th percentile, in µs.
type Figures = [u64; 2];

fn main() -> Result<(), Box<dyn Error>> {
    let warnings = thread::spawn(become_real_time).join().or(Err("a thread failed"))?;
    warnings.iter().for_each(|warning| println!("{warning}"));
    println!("lateness in µs, as [median, 99th percentile]");
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let bare = thread::spawn(bare_loop).join().or(Err("a thread failed"))?;
        let controller = controller_loop()?;
        println!("bare {bare:?}, controller {controller:?}");
        rounds.push([bare, controller]);
    }
    let [bare, controller] = [0, 1].map(|side| {
        [0, 1]
            .map(|figure| percentile(rounds.iter().map(|round| round[side][figure]).collect(), 50))
    });
    let ratio = controller[1] as f64 / bare[1].max(1) as f64;
    println!("median round: bare {bare:?}, controller {controller:?}; ratio {ratio:.2}");
    if ratio > MAX_RATIO { Err(format!("the ratio is over {MAX_RATIO}").into()) } else { Ok(()) }
}

fn percentile(mut values: Vec<u64>, percent: usize) -> u64 {
    values.sort_unstable();
    values[(values.len() * percent).div_ceil(100) - 1]
}

fn bare_loop() -> Figures {
    let mut late_us = Vec::with_capacity(TURN.as_millis() as usize);
    become_real_time();
    let began = Instant::now();
    let mut due = began;
    while due < began + TURN {
        // Like the controller's loop, it leaves out a tick whose time has passed.
        while due <= Instant::now() {
            due += TICK;
        }
        thread::sleep(due.saturating_duration_since(Instant::now()));
        late_us.push(due.elapsed().as_micros() as u64);
    }
    [50, 99].map(|percent| percentile(late_us.clone(), percent))
}

fn controller_loop() -> Result<Figures, Box<dyn Error>> {
    let files = twinbench_fixtures::find("motor-stand").ok_or("no such rig")?;
    let rig = Rig::parse(Document::new("rig.toml", files.rig))?;
    let truth = Truth::parse(&Document::new("twin.toml", files.twin), &rig)?;
    let link = PiLink::with_device(move || Twin::new(&truth, 1))?;
    let lateness = link.lateness_meter();
    let mut session = Session::open(Box::new(link))?;

    let wiring = rig.wiring(session.identity().home)?;
    session.command(Command::Configure(wiring.bench))?;
    for axis in &wiring.axes {
        session.command(Command::AddAxis(*axis))?;
    }
    let axes: Set = (0..wiring.axes.len()).collect();
    session.command(Command::Record { axes, gauges: Set::EMPTY })?;
    session.command(Command::Hold { axes })?;
    let began = Instant::now();
    while began.elapsed() < TURN {
        session.listen(10 * TICK)?;
        session.command(Command::Poll)?;
        session.samples().for_each(drop);
    }
    if session.status().driving != axes {
        return Err(format!("the servos stopped: {:?}", session.status().fault).into());
    }
    let lateness = lateness();
    Ok([lateness.median_us, lateness.p99_us])
}
