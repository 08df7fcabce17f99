//! Checks the parts of a rig file that do not depend on the home.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, TAU};

use twinbench_protocol::{MAX_AXES, MAX_GAUGES, MAX_LINES, PWM_HZ};

use super::converter::Reach;
use super::schema::{self, RigFile};
use super::standards::ReferenceTable;
use super::values::{from_one_up, range};
use super::{Axis, BridgeLosses, Gauge, Gear, Gravity, Motor, Rig, end_switches, mechanism};
use crate::quantity::{Borne, Motion};
use crate::{Document, FileError, Spanned, plain};

const MOST_INSTRUMENTS: usize = 16;
/// A plain crystal.
const DEFAULT_CLOCK_TOLERANCE: f64 = 100e-6;
/// The default nudge, as a share of the axis's voltage limit.
const NUDGE_SHARE: f64 = 0.125;
/// Data sheets give a switch's losses as typical values, and they rise as it warms.
const DEFAULT_BRIDGE_TOLERANCE: f64 = 0.3;
const DEFAULT_GEAR_TOLERANCE: f64 = 0.1;
/// Amplifiers and converters bend before they clip, so only this share of their range is used.
const USABLE_RANGE_SHARE: f64 = 0.99;

pub fn resolve(document: Document, file: &RigFile) -> Result<Rig, FileError> {
    check_names(&document, file)?;
    let supply_v = match (file.supply, file.axis.first()) {
        (None, Some(axis)) => {
            return Err(document.error(
                axis.span(),
                "a rig with motors needs its supply",
                "add `supply = \"24 V\"` at the top",
            ));
        }
        (supply, _) => supply.map_or(0.0, |supply| supply.si()),
    };
    let mut instruments = Vec::new();
    for table in &file.instrument {
        instruments.push(table.resolve(&document, supply_v, &instruments)?);
    }
    let mut rig = Rig {
        name: file.name.clone(),
        supply_v,
        axes: file
            .axis
            .iter()
            .map(|table| axis(&document, table.get_ref(), supply_v))
            .collect::<Result<_, _>>()?,
        gauges: file
            .gauge
            .iter()
            .map(|table| gauge(&document, table.get_ref()))
            .collect::<Result<_, _>>()?,
        outputs: file.output.iter().map(|table| table.resolve()).collect(),
        inputs: file.input.iter().map(|table| table.resolve()).collect(),
        analogs: file
            .analog
            .iter()
            .map(|table| table.resolve(&document))
            .collect::<Result<_, _>>()?,
        instruments,
        mechanism: None,
        weights: file.weights.resolve(&document)?,
        air_density_kg_m3: air_density_kg_m3(&document, file)?,
        laboratory: file.laboratory.as_ref().map(|it| it.resolve(&document)).transpose()?,
        gravity: file
            .site
            .as_ref()
            .map_or(Ok(Gravity::Standard), |site| gravity(&document, site))?,
        clock_tolerance: file
            .clock_tolerance
            .map_or(DEFAULT_CLOCK_TOLERANCE, |tolerance| tolerance.si()),
        wirings: BTreeMap::new(),
        document,
    };
    rig.mechanism =
        file.mechanism.as_ref().map(|table| mechanism::resolve(&rig, table)).transpose()?;
    Ok(rig)
}

fn check_names(document: &Document, file: &RigFile) -> Result<(), FileError> {
    let axes: Vec<_> = file.axis.iter().map(|axis| &axis.get_ref().name).collect();
    let gauges: Vec<_> = file.gauge.iter().map(|gauge| &gauge.get_ref().name).collect();
    let kinds = [
        (axes, MAX_AXES, "axes"),
        (gauges, MAX_GAUGES, "gauges"),
        (file.output.iter().map(|it| &it.name).collect(), MAX_LINES, "outputs"),
        (file.input.iter().map(|it| &it.name).collect(), MAX_LINES, "inputs"),
        (file.analog.iter().map(|it| &it.name).collect(), MAX_LINES, "analog inputs"),
        (file.instrument.iter().map(|it| &it.name).collect(), MOST_INSTRUMENTS, "instruments"),
    ];
    for (names, most, what) in &kinds {
        if let Some(extra) = names.get(*most) {
            return Err(document.error(
                extra.span(),
                &format!("a rig has at most {most} {what}"),
                "split the rig",
            ));
        }
    }
    let mut seen = Vec::new();
    for name in kinds.into_iter().flat_map(|(names, ..)| names) {
        let text = name.get_ref().to_lowercase();
        if !text.starts_with(char::is_alphabetic)
            || text.len() > 64
            || !text.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
        {
            let help = "start with a letter, and use at most 64 letters, digits, - and _";
            return Err(document.error(
                name.span(),
                &format!("`{}` cannot name a device", plain(name.get_ref())),
                help,
            ));
        }
        if seen.contains(&text) {
            return Err(document.error(
                name.span(),
                "two devices have this name",
                "rename one of them",
            ));
        }
        seen.push(text);
    }
    if seen.is_empty() {
        return Err(document.error(
            0..0,
            "the rig has no devices",
            "add an [[axis]], a [[gauge]], an [[instrument]] or an [[output]]",
        ));
    }
    Ok(())
}

fn axis(document: &Document, table: &schema::Axis, supply_v: f64) -> Result<Axis, FileError> {
    let motion =
        if table.encoder.get_ref().resolution.is_some() { Motion::Slides } else { Motion::Turns };
    let per_count = |table: &Spanned<schema::Encoder>| {
        let encoder = table.get_ref();
        let size = match (&encoder.counts_per_turn, encoder.resolution, motion) {
            (Some(counts), None, Motion::Turns) => TAU / from_one_up(document, counts)?,
            (None, Some(resolution), Motion::Slides) => resolution.si(),
            _ => {
                let help = "give `counts_per_turn` on an axis that turns, or `resolution` on one that slides";
                return Err(document.error(
                    table.span(),
                    "the size of this encoder's count is unclear",
                    help,
                ));
            }
        };
        Ok(if encoder.reversed { -size } else { size })
    };
    let limits = &table.limits;
    let bridge = table.bridge.as_ref().map(|bridge| bridge_losses(document, bridge, supply_v));
    let bridge = bridge.transpose()?.unwrap_or_default();
    let most_v = bridge.max_duty.unwrap_or(1.0) * supply_v;
    let max_voltage_v = limits.voltage.map_or(most_v, |voltage| voltage.si().min(most_v));
    match (&table.home, &limits.travel) {
        (Some(home), _) => {
            let speed = &home.get_ref().search_speed;
            if !(home.get_ref().latch_speed.si()..=limits.speed.si())
                .contains(&speed.get_ref().si().abs())
            {
                let help = "its sign points towards the switch";
                return Err(document.error(
                    speed.span(),
                    "the search speed must be between the latch speed and the speed limit",
                    help,
                ));
            }
        }
        (None, Some(travel)) if table.parked.is_none() => {
            return Err(document.error(
                travel.span(),
                "travel limits hold only on a homed axis",
                "add `home` or `parked` to this axis",
            ));
        }
        (None, _) => {}
    }
    let travel = limits.travel.as_ref().map(|travel| range(document, travel)).transpose()?;
    if let Some(parked) = &table.parked {
        if table.home.is_some() {
            return Err(document.error(
                parked.span(),
                "this axis finds its position by its home switch",
                "remove this line",
            ));
        }
        if travel.is_some_and(|[low, high]| !(low..=high).contains(&parked.get_ref().si())) {
            return Err(document.error(
                parked.span(),
                "this is outside the axis's travel",
                "park it within `limits.travel`",
            ));
        }
    }
    Ok(Axis {
        name: table.name.get_ref().clone(),
        per_count: per_count(&table.encoder)?,
        reference_per_count: table.reference.as_ref().map(per_count).transpose()?,
        motion,
        parked: table.parked.as_ref().map(|parked| parked.get_ref().si()),
        motor: table.motor.as_ref().map(|motor| Motor {
            resistance_ohm: motor.resistance.si(),
            torque_constant: motor.torque_constant.si(),
            inertia: motor.inertia.si(),
            viscous_friction: motor.viscous_friction.si(),
            coulomb_friction: motor.coulomb_friction.si(),
        }),
        bridge,
        gear: table.gear.as_ref().map(|table| gear(document, table)).transpose()?,
        continuous_current_a: limits.continuous_current.si(),
        encoder_tolerance: table.encoder.get_ref().tolerance.si(),
        reference_tolerance: table
            .reference
            .as_ref()
            .map_or(0.0, |reference| reference.get_ref().tolerance.si()),
        max_voltage_v,
        peak_current_a: limits.peak_current.get_ref().si(),
        max_speed: limits.speed.si(),
        max_following_error: limits.following_error.si(),
        travel,
        home: table.home.as_ref().map(|home| home.get_ref().position.si()),
        end_switches: end_switches::positions(document, table, travel)?,
        has_gains: table.gains.is_some(),
        nudge_v: table
            .nudge
            .map_or(NUDGE_SHARE * max_voltage_v, |nudge| nudge.si().min(max_voltage_v)),
    })
}

fn bridge_losses(
    document: &Document,
    table: &Spanned<schema::BridgeLosses>,
    supply_v: f64,
) -> Result<BridgeLosses, FileError> {
    let schema::BridgeLosses { resistance, drop, dead_time, max_duty, tolerance } = table.get_ref();
    let refuse = |message, help| Err(document.error(table.span(), message, help));
    let (dead_share, max_duty) =
        (dead_time.si() * f64::from(PWM_HZ), max_duty.map(|duty| duty.si()));
    if drop.si() >= supply_v {
        return refuse("this bridge drops the whole supply", "check `drop`");
    }
    if dead_share > 0.25 {
        return refuse("`dead_time` is over a quarter of the PWM's period", "check its unit");
    }
    if max_duty.is_some_and(|duty| !(0.5..=1.0).contains(&duty)) {
        return refuse("`max_duty` must be from 50 to 100 %", "write it as in \"95 %\"");
    }
    Ok(BridgeLosses {
        resistance_ohm: resistance.si(),
        drop_v: drop.si(),
        dead_share,
        tolerance: tolerance.map_or(DEFAULT_BRIDGE_TOLERANCE, |share| share.si()),
        max_duty,
    })
}

fn gear(document: &Document, table: &Spanned<schema::Gear>) -> Result<Gear, FileError> {
    let schema::Gear { efficiency, tolerance } = table.get_ref();
    if efficiency.si() > 1.0 {
        return Err(document.error(
            table.span(),
            "this gear's efficiency is over 100 %",
            "write it as in \"70 %\"",
        ));
    }
    let tolerance = tolerance.map_or(DEFAULT_GEAR_TOLERANCE, |share| share.si());
    Ok(Gear { efficiency: efficiency.si(), tolerance })
}

fn gauge(document: &Document, table: &schema::Gauge) -> Result<Gauge, FileError> {
    let Reach { per_count, rail, bound, rate_hz, tolerance, excitation_v } =
        table.converter.chip().reach(document)?;
    let max_output = USABLE_RANGE_SHARE * rail;
    let rated_output = table.rated_output.get_ref().si();
    if rated_output == 0.0 || rated_output.abs() >= max_output {
        let message = format!(
            "the rated output must be within the converter's ±{:.3} mV/V, which is just inside {bound}, and not zero",
            max_output * 1e3
        );
        return Err(document.error(
            table.rated_output.span(),
            &message,
            "check the figure, or lower the gain",
        ));
    }
    let Borne { si: capacity_n, is_torque } = *table.capacity.get_ref();
    if capacity_n <= 0.0 {
        let help = "give its size; a step's `loads` may have either sign";
        return Err(document.error(
            table.capacity.span(),
            "the capacity must be more than zero",
            help,
        ));
    }
    let certified =
        |it: &ReferenceTable| it.resolve(document, is_torque, rated_output / capacity_n);
    Ok(Gauge {
        name: table.name.get_ref().clone(),
        serial: table.serial.clone(),
        manufacturer: table.manufacturer.clone(),
        model: table.model.clone(),
        is_torque,
        capacity_n,
        excitation_v: excitation_v.or(table.excitation.map(|it| it.si())),
        reference: table.certificate.as_ref().map(certified).transpose()?,
        rated_output,
        output_per_count: per_count,
        max_output,
        gain_tolerance: (table.gain_tolerance.si().powi(2) + tolerance.powi(2)).sqrt(),
        rate_hz,
    })
}

fn gravity(document: &Document, site: &Spanned<schema::Site>) -> Result<Gravity, FileError> {
    let schema::Site { gravity, latitude, height, air_density } = site.get_ref();
    let height_m = height.map_or(0.0, |height| height.si());
    match (gravity.map(|gravity| gravity.si()), latitude.map(|latitude| latitude.si())) {
        (None, None) if height.is_none() && air_density.is_some() => Ok(Gravity::Standard),
        (Some(m_s2), None) if height.is_none() && (9.7..9.9).contains(&m_s2) => {
            Ok(Gravity::Given { m_s2 })
        }
        (None, Some(latitude_rad))
            if latitude_rad.abs() <= FRAC_PI_2 && height_m.abs() < 9000.0 =>
        {
            Ok(Gravity::AtSite { latitude_rad, height_m })
        }
        _ => {
            let help = "give either `gravity`, from 9.7 to 9.9 m/s^2, or `latitude` and `height`";
            Err(document.error(site.span(), "this is no place on Earth", help))
        }
    }
}

fn air_density_kg_m3(document: &Document, file: &RigFile) -> Result<Option<f64>, FileError> {
    match file.site.as_ref().and_then(|site| site.get_ref().air_density.as_ref()) {
        Some(given) if given.get_ref().si() > 2.0 => Err(document.error(
            given.span(),
            "no air is so dense",
            "at sea level it is \"1.2 kg/m^3\"",
        )),
        given => Ok(given.map(|given| given.get_ref().si())),
    }
}
