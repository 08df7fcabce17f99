//! The wiring of a rig whose file gives none. Only a twin can play it.

use twinbench_protocol::Home;
use twinbench_protocol::config::{
    BenchConfig, BridgeConfig, CurrentConfig, EncoderConfig, Port, Stop, SupplyConfig,
};

use super::pins::Pins;
use super::schema::RigFile;
use super::wiring::{AxisPorts, MIN_SUPPLY_SHARE, axis_config};
use super::{Load, Mechanism, Rig, Wiring, end_switches, lines};
use crate::FileError;

/// Each sensor reads this much more than its rig needs.
const HEADROOM: f32 = 1.25;
const VOLTAGE_TOLERANCE: f64 = 0.005;
const CURRENT_TOLERANCE: f64 = 0.01;

pub fn wire(rig: &Rig, file: &RigFile) -> Result<Wiring, FileError> {
    let full_scale_v = Home::Virtual.board().analog_full_scale_v;
    let mut last: Port = 0;
    let mut port = || {
        last += 1;
        last
    };
    let (mut axes, mut ends) = (Vec::new(), Vec::new());
    for (device, axis) in file.axis.iter().zip(&rig.axes) {
        let zero_v = full_scale_v / 2.0;
        let ports = AxisPorts {
            bridge: BridgeConfig::PwmDir {
                pwm: port(),
                direction: port(),
                enable: Some(port()),
                zero_duty: Stop::Brake,
            },
            encoder: EncoderConfig::Timer { timer: port() },
            reference: axis.reference_per_count.map(|_| EncoderConfig::Timer { timer: port() }),
            current: CurrentConfig::Analog {
                pin: port(),
                zero_v,
                volts_per_amp: zero_v / (HEADROOM * axis.peak_current_a as f32),
            },
            switch: axis.home.map(|_| port()),
        };
        if let Some(table) = &device.get_ref().end_switches {
            let wired = |(end, _): &(_, f64)| {
                end_switches::config(table.get_ref(), axes.len(), *end, port())
            };
            ends.extend(axis.end_switches.iter().map(wired));
        }
        axes.push(axis_config(device.get_ref(), axis, ports));
    }
    let mut pins = Pins::new(&rig.document, Home::Virtual);
    let gauges = file.gauge.iter().map(|gauge| {
        gauge.get_ref().converter.chip().configure(&rig.document, &mut pins, [port(), port()])
    });
    let gauges = gauges.collect::<Result<_, _>>()?;
    let supply_v = if axes.is_empty() { 1.0 } else { rig.supply_v as f32 };
    let bench = BenchConfig {
        emergency_stop: Some(port()),
        heartbeat: None,
        supply: SupplyConfig::Analog { pin: port(), divider: HEADROOM * supply_v / full_scale_v },
        min_supply_v: MIN_SUPPLY_SHARE as f32 * supply_v,
        auxiliary: rig.mechanism.as_ref().and_then(Mechanism::accelerometer).map(|_| port()),
    };
    Ok(Wiring {
        home: Home::Virtual,
        bench,
        current_filters_s: vec![0.0; axes.len()],
        current_tolerances: vec![CURRENT_TOLERANCE; axes.len()],
        axes,
        end_switches: ends,
        gauges,
        lines: lines::wire_virtually(rig, &pins, port),
        voltage_tolerance: VOLTAGE_TOLERANCE,
        load: Load::default(),
    })
}
