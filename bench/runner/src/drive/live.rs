//! The rig at one moment, for those who watch.

use serde::Serialize;
use twinbench_files::rig::Rig;

use crate::machine::{self, Scene};

/// The rig at one moment.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Live {
    /// The controller's clock.
    pub time_s: f64,
    /// Every axis in the rig's order, unless only a gauge is read.
    pub axes: Vec<LiveAxis>,
    /// The gauges that are read.
    pub gauges: Vec<LiveGauge>,
    /// Whether the readings are at rest, while that is waited for.
    pub settled: Option<bool>,
}

/// One motor.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LiveAxis {
    /// Its name.
    pub name: String,
    /// In `unit`.
    pub position: f64,
    /// `rad` or `m`.
    pub unit: &'static str,
    /// Whether the position is the mechanism's, and not only a count from wherever it started.
    pub homed: bool,
    /// Through its winding.
    pub current_a: f64,
}

/// One gauge.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LiveGauge {
    /// Its name.
    pub name: String,
    /// By its calibration, or by the best scale that is known.
    pub load_n: f64,
    /// The same in `unit`.
    pub load: f64,
    /// That of the weights.
    pub unit: String,
    /// Whether its converter is at the end of its range. The load is then the last one that it read.
    pub is_overloaded: bool,
}

/// One sensor or switch, while the rig is only watched.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// Such as `joint1 current`.
    pub name: String,
    /// In `unit`, unless `state` says why there is none.
    pub value: Option<f64>,
    /// An SI unit.
    pub unit: String,
    /// How a switch stands, or what is wrong with a sensor.
    pub state: Option<String>,
    /// Whether only its changes have a meaning, until it is given a zero.
    pub needs_tare: bool,
}

impl Reading {
    pub(crate) fn of(name: String, value: f64, unit: &str) -> Self {
        Self { name, value: Some(value), unit: unit.to_owned(), state: None, needs_tare: false }
    }

    pub(crate) fn in_words(name: String, state: &str) -> Self {
        Self { value: None, state: Some(state.to_owned()), ..Self::of(name, 0.0, "") }
    }
}

impl Scene {
    /// The mechanism once its axes are homed, and until then a symbol for each device.
    pub fn new(rig: &Rig, now: &Live) -> Self {
        now.draw_mechanism(rig).unwrap_or_else(|| now.draw_devices(rig))
    }
}

impl Live {
    fn draw_mechanism(&self, rig: &Rig) -> Option<Scene> {
        let machine = machine::of(rig)?;
        let homed = |axis: &usize| self.axes.get(*axis).filter(|it| it.homed).map(|it| it.position);
        let positions = machine.axes().iter().map(homed).collect::<Option<Vec<_>>>()?;
        machine.draw(&positions, &|gauge| {
            let read = self.gauges.iter().find(|it| it.name == rig.gauges[gauge].name);
            read.map_or(f64::NAN, |it| it.load_n)
        })
    }

    fn draw_devices(&self, rig: &Rig) -> Scene {
        let mut scene = Scene::default();
        for (place, (axis, nominal)) in self.axes.iter().zip(&rig.axes).enumerate() {
            scene.add_dial(place, &axis.name, nominal.motion, axis.position);
        }
        if self.axes.is_empty() {
            for (place, gauge) in self.gauges.iter().enumerate() {
                scene.add_beam(place, &gauge.name, gauge.load_n);
            }
        }
        scene
    }
}
