//! Prints columns of a log: `cargo run --example columns -- FILE [COL]...`, by default all that
//! hold numbers.

use std::process::ExitCode;

use twinbench_logs::{Chosen, Error, Log, Options, Want};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((path, choices)) = arguments.split_first() else {
        eprintln!("usage: columns FILE [COL]...");
        return ExitCode::from(2);
    };
    match print(path, choices) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn print(path: &str, choices: &[String]) -> Result<(), Error> {
    let log = Log::open(path, &Options::default())?;
    let mut chosen = Vec::new();
    for choice in choices {
        chosen.push(log.choose(&choice.parse()?, "COL")?);
    }
    if chosen.is_empty() {
        chosen.extend(log.columns().iter().filter(|column| column.is_numeric).map(Chosen::from));
    }
    let table = log.read(&chosen.iter().map(Want::Numbers).collect::<Vec<_>>())?;
    for warning in &table.warnings {
        eprintln!("{warning}");
    }
    for (chosen, numbers) in chosen.iter().zip(&table.numbers) {
        let unit = numbers.unit.as_deref().unwrap_or("no unit");
        let first = &numbers.values[..numbers.values.len().min(10)];
        let name = chosen.column.name.to_lowercase();
        println!("{name:?}, {unit}, {} rows: {first:?}", numbers.values.len());
    }
    Ok(())
}
