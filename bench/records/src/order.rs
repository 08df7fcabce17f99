//! The order in which runs were made, even by a clock that was set back.

use std::path::{Path, PathBuf};

use twinbench_results::Run;

use crate::stored::{folders_in, read_head};

/// A time, perhaps followed by `+` and a count. As text, that sorts before the next second.
fn place(run: &Run) -> &str {
    run.sorts_as.as_deref().unwrap_or(&run.started)
}

/// Oldest first. Of runs within one second, `…Z-10` follows `…Z-9`.
pub fn sort(runs: &mut [Run]) {
    runs.sort_by_cached_key(|run| {
        let folder = run.folder.clone().unwrap_or_default();
        (place(run).to_owned(), folder.len(), folder)
    });
}

fn runs_of(build: &Path) -> Vec<PathBuf> {
    folders_in(build).unwrap_or_default()
}

/// Makes a new run sort after all that are kept under `out`, whatever the clock says.
///
/// A copy that was judged again stays beside its original. Unreadable runs are passed over.
pub fn place_last(out: &Path, run: &mut Run) {
    let builds = folders_in(out).unwrap_or_default();
    // Folders are named after their start, so one run of each build shows that the clock is sound.
    let is_behind = builds.iter().any(|build| {
        let latest = runs_of(build).into_iter().rev().find_map(|folder| read_head(&folder).ok());
        latest.is_some_and(|latest| latest.started >= run.started)
    });
    if !is_behind || run.judged_from.is_some() {
        return;
    }
    let kept = builds.iter().flat_map(|build| runs_of(build)).flat_map(|it| read_head(&it));
    let last = kept.map(|kept| place(&kept).to_owned()).max();
    run.sorts_as = last.filter(|last| *last > run.started).map(|last| {
        let (time, count) = last.split_once('+').unwrap_or((&last, "0"));
        format!("{time}+{:06}", count.parse::<u64>().unwrap_or(0).saturating_add(1))
    });
}
