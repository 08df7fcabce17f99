//! What a declared bridge takes from the voltage and adds to the resistance.

use twinbench_analysis::Estimate;
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::BridgeLosses;

/// While every switch is open, two diodes carry the current.
const DIODES_V: f64 = 1.4;

/// The mean voltage that the dead time takes, while the bridge switches and the current keeps its sign.
pub fn dead_time_v(bridge: &BridgeLosses, supply_v: f64) -> f64 {
    bridge.dead_share * (supply_v + DIODES_V)
}

/// All that it then takes whatever the current's size.
pub fn fixed_loss_v(bridge: &BridgeLosses, supply_v: f64) -> f64 {
    bridge.drop_v + dead_time_v(bridge, supply_v)
}

/// A resistance that was measured through the bridge, without it.
pub fn of_winding(whole: &Estimate, bridge: &BridgeLosses) -> Estimate {
    let line =
        Contribution::rectangular("bridge resistance", bridge.tolerance * bridge.resistance_ohm);
    match whole.value() {
        Some(ohm) if ohm <= bridge.resistance_ohm => Estimate::undetermined(
            "the axis's `bridge.resistance` is more than all that was measured; check it in the rig file",
        ),
        _ => whole.shifted(-bridge.resistance_ohm).with(line),
    }
}
