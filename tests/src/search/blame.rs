//! The third promise: a diagnosis names a device that was struck, and a sound rig gets none.

use twinbench_results::{Diagnosis, Step};

use twinbench_twin::Expected;

use super::case::Case;

/// The devices that a diagnosis points at. Those of the whole rig say so by their code.
fn accused(diagnosis: &Diagnosis) -> Vec<&str> {
    let by_code = match diagnosis.code.as_str() {
        "supply-low" | "supply-high" => Some("supply"),
        "link-lost" | "host-silent" | "path-starved" => Some("link"),
        "controller-restarted" => Some("controller"),
        _ => None,
    };
    let named = diagnosis.device.iter().chain(&diagnosis.other_suspects).map(String::as_str);
    named.chain(by_code).collect()
}

pub fn breaches(case: &Case, step: &Step, ended_s: f64) -> Vec<String> {
    let suspects = case.suspects(ended_s);
    let is_wrong =
        |diagnosis: &&Diagnosis| !accused(diagnosis).iter().any(|it| suspects.contains(it));
    let breach = |Diagnosis { code, device, message, .. }: &Diagnosis| {
        let kind = if suspects.is_empty() { "false alarm" } else { "wrong blame" };
        format!(
            "{kind}: {code} of {device:?} in a {} step, with {suspects:?} struck: {message}",
            step.procedure
        )
    };
    step.diagnoses.iter().filter(is_wrong).map(breach).collect()
}

/// For a run with one broken wire in a sound rig: what its diagnosis called that.
pub fn naming(case: &Case, diagnosis: &Diagnosis, ended_s: f64) -> Option<String> {
    let [_] = case.suspects(ended_s)[..] else { return None };
    let fault = case.faults.iter().find(|fault| fault.start_s <= ended_s)?;
    let Expected::Named(code) = fault.expected else { return None };
    Some(if diagnosis.code == code {
        "lone wires: named".to_owned()
    } else {
        format!("lone wires: {} as {}", fault.name, diagnosis.code)
    })
}
