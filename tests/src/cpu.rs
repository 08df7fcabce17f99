//! CPU time, for the benchmarks. It needs Linux.

use std::fs;

fn read(name: &str) -> String {
    fs::read_to_string(format!("/proc/self/{name}")).expect("this needs Linux")
}

/// That of the main thread.
pub fn own_s() -> f64 {
    // The figure is brought up to date when the thread gives way.
    std::thread::yield_now();
    read("schedstat").split(' ').next().unwrap().parse::<f64>().unwrap() * 1e-9
}

/// That of the children that have ended, with all their threads.
pub fn children_s() -> f64 {
    let stat = read("stat");
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    let ticks: f64 = fields.skip(13).take(2).map(|field| field.parse::<f64>().unwrap()).sum();
    ticks / 100.0
}
