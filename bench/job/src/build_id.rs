//! Which build a run belongs to, when nobody says.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use crate::details::filled;

const UNKNOWN: &str = "local";
/// The commit, as GitHub, GitLab, Jenkins, Azure, CircleCI and Buildkite give it.
const COMMIT_VARIABLES: [&str; 6] = [
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "GIT_COMMIT",
    "BUILD_SOURCEVERSION",
    "CIRCLE_SHA1",
    "BUILDKITE_COMMIT",
];
const COMMIT_LETTERS: usize = 12;
const GIT_DEADLINE: Duration = Duration::from_secs(3);

fn git_describe() -> Option<String> {
    let mut git = Command::new("git")
        .args(["describe", "--always", "--tags", "--dirty"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let (mut output, (sender, receiver)) = (git.stdout.take()?, mpsc::channel());
    thread::spawn(move || {
        let mut text = String::new();
        sender.send(output.read_to_string(&mut text).map(|_| text))
    });
    let described = receiver.recv_timeout(GIT_DEADLINE);
    if described.is_err() {
        let _ = git.kill();
    }
    git.wait().ok().and(described.ok()?.ok()).and_then(|text| filled(&text))
}

pub fn find() -> String {
    let variable = |name: &str| filled(&env::var(name).ok()?);
    let commit = || COMMIT_VARIABLES.into_iter().find_map(variable);
    variable("TWINBENCH_BUILD")
        .or_else(|| commit().map(|commit| commit.chars().take(COMMIT_LETTERS).collect()))
        .or_else(git_describe)
        .unwrap_or(UNKNOWN.to_owned())
}
