//! The procedures that a suite may name.

mod guarded;

use std::sync::Arc;

use guarded::Guarded;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use twinbench_files::{FileError, Spanned};

use crate::drive::procedure::{Planner, Procedure};
use crate::procedures::{self, Planned};

type Plan = dyn Fn(&Planner<'_>) -> Planned + Send + Sync;

#[derive(Clone)]
pub(crate) struct Entry {
    pub name: &'static str,
    plan: Arc<Plan>,
    /// The schema of its settings.
    pub settings: fn(&mut SchemaGenerator) -> Schema,
}

/// The procedures that a suite may name: the built-in ones, and any of your own.
#[derive(Clone)]
pub struct Procedures(Vec<Entry>);

impl Procedures {
    /// Those that come with Twinbench.
    pub fn built_in() -> Self {
        let entry = |&(name, plan, settings)| Entry { name, plan: Arc::new(plan), settings };
        Self(procedures::ALL.iter().map(entry).collect())
    }

    /// Adds a procedure under the name that a step's `procedure` gives.
    ///
    /// `plan` gets the step's own keys as its settings. A procedure that had the name is replaced,
    /// so that a later built-in one of that name changes nothing for you.
    #[must_use]
    pub fn with<Settings, Planned>(
        mut self,
        name: &'static str,
        plan: impl Fn(Settings, &Planner<'_>) -> Result<Planned, FileError> + Send + Sync + 'static,
    ) -> Self
    where
        Settings: DeserializeOwned + JsonSchema,
        Planned: Procedure + 'static,
    {
        let plan = move |planner: &Planner<'_>| {
            Ok(Box::new(plan(planner.settings()?, planner)?) as Box<dyn Procedure>)
        };
        self.0.retain(|entry| !entry.name.eq_ignore_ascii_case(name));
        self.0.push(Entry { name, plan: Arc::new(plan), settings: Settings::json_schema });
        self
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.0
    }

    /// Whether the procedure of this name has this key.
    pub(crate) fn has_setting(&self, procedure: &str, key: &str) -> bool {
        let entry = self.0.iter().find(|entry| entry.name.eq_ignore_ascii_case(procedure.trim()));
        let schema = entry.map(|entry| (entry.settings)(&mut SchemaGenerator::default()));
        schema.is_some_and(|schema| {
            schema.get("properties").is_some_and(|keys| keys.get(key).is_some())
        })
    }

    /// Plans the step whose `procedure` is `kind`. Returns that name as it was registered.
    pub(crate) fn plan(
        &self,
        kind: &Spanned<String>,
        planner: &Planner<'_>,
    ) -> Result<(&'static str, Arc<dyn Procedure>), FileError> {
        let names = self.0.iter().map(|entry| entry.name);
        let entry = &self.0[planner.document.find_name(kind, "procedure", names)?];
        let guarded = Guarded::new((entry.plan)(planner)?, planner.rig)
            .or_else(|reason| planner.refuse(kind.span(), &reason, "mend the procedure"))?;
        Ok((entry.name, Arc::new(guarded)))
    }
}

impl Default for Procedures {
    fn default() -> Self {
        Self::built_in()
    }
}
