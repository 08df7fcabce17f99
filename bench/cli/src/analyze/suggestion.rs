//! The command that would most likely have worked, found by trying each refusal's mend.

use clap::Parser;
use twinbench_results::safe;
use twinbench_runner::analyze::LogError;

use super::Analysis;
use crate::{Arguments, Command};

const MOST_MENDS: usize = 8;

/// Puts the flag in the place of any that it replaces.
fn mend(words: &mut Vec<String>, [flag, value]: &[String; 2]) {
    let replaced = if flag == "--period" { "--time" } else { flag };
    words.retain(|word| word.split_once('=').is_none_or(|(own, _)| own != replaced));
    while let Some(at) = words.iter().position(|word| word == replaced) {
        words.drain(at..words.len().min(at + 2));
    }
    words.extend([flag.clone(), value.clone()]);
}

/// This process's command, with the flags that take it through to a result.
pub fn command(refusal: &LogError) -> Option<String> {
    let given = std::env::args_os().skip(1).map(|word| word.into_string().ok());
    let mut words =
        [Some("twinbench".to_owned())].into_iter().chain(given).collect::<Option<_>>()?;
    let mut refusal = refusal.clone();
    for _ in 0..MOST_MENDS {
        mend(&mut words, refusal.mend()?);
        let Command::Analyze(again) = Arguments::try_parse_from(&words).ok()?.command else {
            return None;
        };
        let Analysis { logs, method, .. } = again.analysis();
        match method(&logs) {
            Ok(_) => {
                return shlex::try_join(words.iter().map(String::as_str)).ok().map(|it| safe(&it));
            }
            Err(next) => refusal = next,
        }
    }
    None
}
