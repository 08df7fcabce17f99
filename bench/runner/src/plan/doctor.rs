//! The doctor's suite, which is made from the rig file alone.

use std::collections::BTreeMap;

use twinbench_files::rig::Rig;
use twinbench_results::Rule;

use crate::plan::flow::Flow;
use crate::plan::limits::Limits;
use crate::plan::suite::PlannedStep;
use crate::plan::suite::Suite;
use crate::procedures::doctor::{Check, checks};

impl Suite {
    /// The checks for a new rig. Nothing moves until the emergency stop has been proved.
    pub fn doctor(rig: Rig) -> Self {
        let step = |(name, check): (String, Check)| PlannedStep {
            name,
            procedure_name: "doctor",
            procedure: std::sync::Arc::new(check),
            limits: Limits::default(),
            variants: BTreeMap::new(),
            flow: Flow::default(),
        };
        Self {
            document: rig.document.clone(),
            title: format!("Doctor: {}", rig.name),
            rule: Rule::Simple,
            variant: None,
            companions: rig.companions().collect(),
            starts_scripts: false,
            serial_pattern: None,
            blind_spots: Vec::new(),
            steps: checks(&rig).into_iter().map(step).collect(),
            rig,
        }
    }
}
