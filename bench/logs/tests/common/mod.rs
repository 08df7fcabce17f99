#![allow(dead_code, reason = "each test program uses a part")]

pub mod xlsx;

use twinbench_logs::{Error, Log, Options, Table, Want};

pub fn log(saved: impl AsRef<[u8]>) -> Log {
    Log::from_bytes("log.csv", saved, &Options::default()).unwrap()
}

pub fn read(saved: impl AsRef<[u8]>, choices: &[&str]) -> Result<Table, Error> {
    read_with(saved, choices, &Options::default())
}

pub fn read_with(
    saved: impl AsRef<[u8]>,
    choices: &[&str],
    options: &Options,
) -> Result<Table, Error> {
    read_log(&Log::from_bytes("log.csv", saved, options)?, choices)
}

pub fn read_log(log: &Log, choices: &[&str]) -> Result<Table, Error> {
    let chosen = choices.iter().map(|choice| log.choose(&choice.parse()?, "--column"));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
    log.read(&chosen.iter().map(Want::Numbers).collect::<Vec<_>>())
}

pub fn columns(table: &Table) -> Vec<Vec<f64>> {
    table.numbers.iter().map(|numbers| numbers.values.clone()).collect()
}
