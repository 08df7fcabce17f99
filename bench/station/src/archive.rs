//! The stored runs, and the files in their folders.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use http_body_util::channel::{Channel, Sender};
use hyper::body::Bytes;
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use twinbench_records::{Filter, History, Selection, read_run};
use twinbench_results::Run;

use crate::answers::{
    self, HTML, JSON, Refusal, Response, TEXT, aside, query, stored, streamed, whole,
};

const MOST_LISTED: usize = 200;
const CHUNK_BYTES: u64 = 64 * 1024;
const SEND_PATIENCE: Duration = Duration::from_secs(60);

pub fn filter(request: &Parts) -> Result<Filter, Refusal> {
    let mut filter = Filter::default();
    (filter.dut, filter.build) = (query(request, "dut"), query(request, "build"));
    (filter.suite, filter.lot) = (query(request, "suite"), query(request, "lot"));
    if let Some(part) = query(request, "search") {
        (filter.dut, filter.is_search) = (Some(part), true);
    }
    let day = |key| {
        query(request, key)
            .map(|day| day.parse())
            .transpose()
            .map_err(|_| Refusal::bad(format!("write `{key}` as 2026-03-31")))
    };
    filter.days = [day("since")?, day("until")?];
    Ok(filter)
}

/// `<build>/<run>`.
pub fn folder_of(run: &Run) -> Option<String> {
    let folder = Path::new(run.folder.as_deref()?);
    let [build, own] = [folder.parent()?, folder].map(|path| path.file_name()?.to_str());
    Some(format!("{}/{}", build?, own?))
}

fn find(results: &Path, filter: &Filter) -> Result<History, Refusal> {
    if results.exists() {
        History::find(results, filter).map_err(Refusal::bad)
    } else {
        Ok(History::default())
    }
}

pub fn entry(run: &Run) -> Value {
    json!({
        "folder": folder_of(run), "started": run.started, "verdict": run.verdict,
        "unfinished": run.unfinished, "judged_again": run.judged_from.is_some(),
        "retest": run.retest_of.is_some(), "simulated": run.simulated, "title": run.title,
        "dut": run.dut, "build": run.build,
    })
}

/// The newest first.
pub fn list(results: &Path, filter: &Filter) -> Result<Response, Refusal> {
    let history = find(results, filter)?;
    let runs: Vec<_> = history.runs.iter().rev().take(MOST_LISTED).map(entry).collect();
    let unreadable =
        Vec::from_iter(history.unreadable.iter().take(MOST_LISTED).map(ToString::to_string));
    Ok(answers::json(
        &json!({ "count": history.runs.len(), "runs": runs, "unreadable": unreadable }),
    ))
}

pub fn trends(results: &Path, filter: &Filter) -> Result<Response, Refusal> {
    Ok(stored(whole(HTML, twinbench_report::history_page(&find(results, filter)?))))
}

fn select(results: &Path, filter: &Filter) -> Result<Selection, Refusal> {
    if results.exists() {
        Selection::find(results, filter).map_err(Refusal::bad)
    } else {
        Ok(Selection::default())
    }
}

pub fn statistics(results: &Path, filter: &Filter) -> Result<Response, Refusal> {
    let mut selection = select(results, filter)?;
    let suites = twinbench_runner::analyze::production(&mut selection);
    Ok(stored(whole(HTML, twinbench_report::production_page(&suites, &selection.unreadable))))
}

/// It goes through a file, since a year's runs may be larger than a Pi's memory.
pub fn export(results: &Path, filter: &Filter, name: &Path) -> Result<Response, Refusal> {
    let (mut selection, mut file) =
        (select(results, filter)?, tempfile::tempfile().map_err(Refusal::bad)?);
    let written = if name.extension().is_some_and(|it| it == "csv") {
        selection.write_csv(&file)
    } else {
        selection.write_openhtf(&file)
    };
    written.and_then(|()| file.rewind()).map_err(Refusal::bad)?;
    Ok(in_chunks(file, name))
}

/// The path of something in the results' folder. No `..` and no link leads out of it.
pub fn within(results: &Path, relative: &str) -> Result<PathBuf, Refusal> {
    let is_plain =
        Path::new(relative).components().all(|part| matches!(part, Component::Normal(_)));
    let path = results.join(relative);
    let real = results.canonicalize().ok().filter(|_| is_plain).zip(path.canonicalize().ok());
    real.filter(|(root, real)| real.starts_with(root)).map(|_| path).ok_or_else(Refusal::not_found)
}

pub fn media_type(path: &Path) -> &'static str {
    match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        Some("html") => HTML,
        Some("json") => JSON,
        Some("csv") => "text/csv; charset=utf-8",
        Some("png") => "image/png",
        Some("jpg" | "jpeg") => "image/jpeg",
        Some("gif") => "image/gif",
        Some("webp") => "image/webp",
        Some("svg") => "image/svg+xml",
        _ => TEXT,
    }
}

pub fn file(results: &Path, address: &str) -> Result<Response, Refusal> {
    let address = percent_decode_str(address).decode_utf8_lossy();
    let path = within(results, &address);
    if let Some(folder) = address.strip_suffix("/report.html").filter(|_| path.is_err()) {
        return report_so_far(&within(results, folder)?);
    }
    let path = path?;
    // Opening a pipe would wait for ever.
    let file = Some(&path).filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
    Ok(in_chunks(file.ok_or_else(Refusal::not_found)?, &path))
}

/// A run writes its report when it ends, and its result as it goes.
fn report_so_far(folder: &Path) -> Result<Response, Refusal> {
    let mut run = read_run(folder).map_err(Refusal::bad)?;
    run.notes.push("These are the steps so far. Their plots come when the run ends.".to_owned());
    Ok(stored(whole(HTML, twinbench_report::html(&run))))
}

fn in_chunks(file: File, name: &Path) -> Response {
    let (sender, body) = Channel::new(2);
    tokio::spawn(send(file, sender));
    stored(streamed(media_type(name), body))
}

/// A trace may be larger than a Pi's memory.
async fn send(mut file: File, mut browser: Sender<Bytes>) -> Option<()> {
    loop {
        let read = aside(move || {
            let mut chunk = Vec::new();
            file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(Refusal::bad)?;
            Ok((file, chunk))
        });
        let (rest, chunk) = read.await.ok().filter(|(_, chunk)| !chunk.is_empty())?;
        tokio::time::timeout(SEND_PATIENCE, browser.send_data(chunk.into())).await.ok()?.ok()?;
        file = rest;
    }
}
