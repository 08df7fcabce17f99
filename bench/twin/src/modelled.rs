//! Refuses a wiring with a part that the twin has no model of.
//!
//! The protocol's enums are non-exhaustive, so the compiler cannot name a kind that was forgotten here.
//! This check does, before such a part could stand silent in a run.

use twinbench_files::rig::{Rig, Wiring};
use twinbench_files::{FileError, plain};
use twinbench_protocol::config::{
    AxisConfig, BridgeConfig, CurrentConfig, EncoderConfig, SupplyConfig,
};

use crate::chips::InaModel;

pub fn check(rig: &Rig, wiring: &Wiring) -> Result<(), FileError> {
    let refuse = |part: &str, device: &str| {
        let message = format!("the twin has no model of the {part} of `{}`", plain(device));
        Err(rig.document.error(0..0, &message, "run this rig on hardware, or fit another part"))
    };
    for (axis, config) in rig.axes.iter().zip(&wiring.axes) {
        if let Some(part) = unknown_part(config) {
            return refuse(part, &axis.name);
        }
    }
    match wiring.bench.supply {
        SupplyConfig::Assumed { .. } | SupplyConfig::Analog { .. } => Ok(()),
        SupplyConfig::Monitor(monitor) if InaModel::of(monitor.chip).is_some() => Ok(()),
        _ => refuse("sensor", "supply"),
    }
}

fn unknown_part(axis: &AxisConfig) -> Option<&'static str> {
    use BridgeConfig::{HalfBridges, In1In2, PwmDir, PwmIn1In2};
    use EncoderConfig::{Edges, Ls7366r, Timer};

    if !matches!(axis.bridge, PwmDir { .. } | In1In2 { .. } | HalfBridges { .. } | PwmIn1In2 { .. })
    {
        return Some("bridge");
    }
    let mut encoders = std::iter::once(axis.encoder).chain(axis.reference);
    if !encoders.all(|encoder| matches!(encoder, Timer { .. } | Ls7366r { .. } | Edges { .. })) {
        return Some("encoder");
    }
    match axis.current {
        CurrentConfig::Analog { .. } | CurrentConfig::Absent => None,
        CurrentConfig::Monitor { monitor, .. } if InaModel::of(monitor.chip).is_some() => None,
        _ => Some("current sensor"),
    }
}
