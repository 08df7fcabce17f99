//! Writes a run's findings into a twin file, and keeps the rest of it as it was.

use toml_edit::{Array, DocumentMut, Item, Table, Value};
use twinbench_files::quantity::{Motion, NonNegative, Position};
use twinbench_files::rig::mechanism::Kind;
use twinbench_files::rig::{Mechanism, Rig};
use twinbench_files::{Document, FORMAT, plain};
use twinbench_results::{Run, significant};
use twinbench_runner::Finding;

const NOMINAL: &str = "not measured: from the rig file";
const ASSUMED: &str = "not measured: assumed";
/// Assumed where nothing is known: a winding's time constant, and the planar endplate's stiffness.
const WINDING_S: f64 = 1e-3;
const STIFFNESS: &str = "20000 N/m";
/// Files refuse a value that is this small, and not zero.
const NEGLIGIBLE: f64 = 1e-12;

/// The table's own spelling of a key, as keys may be in any letter case.
fn spelling(table: &Table, key: &str) -> String {
    table
        .iter()
        .map(|(own, _)| own)
        .find(|own| own.to_lowercase() == key.to_lowercase())
        .unwrap_or(key)
        .to_owned()
}

/// The table that holds a dotted key, made if need be. Inline tables are spread out, to have room for comments.
fn parent<'a, 'k>(file: &'a mut DocumentMut, key: &'k str) -> Option<(&'a mut Table, &'k str)> {
    let (path, last) = key.rsplit_once('.').map_or((None, key), |(path, last)| (Some(path), last));
    let mut table = file.as_table_mut();
    for (depth, name) in path.into_iter().flat_map(|path| path.split('.')).enumerate() {
        let name = spelling(table, name);
        if !table.get(&name).is_some_and(Item::is_table) {
            let mut inner =
                table.remove(&name).and_then(|item| item.into_table().ok()).unwrap_or_default();
            inner.set_implicit(true);
            inner.set_dotted(depth > 1);
            table.insert(&name, Item::Table(inner));
        }
        table = table.get_mut(&name)?.as_table_mut()?;
    }
    Some((table, last))
}

fn set(file: &mut DocumentMut, key: &str, value: impl Into<Value>, remark: &str) {
    if let Some((table, name)) = parent(file, key) {
        let remark =
            if remark.is_empty() { String::new() } else { format!(" # {}", plain(remark)) };
        let name = spelling(table, name);
        table[&name] = Item::Value(value.into().decorated(" ", remark));
    }
}

fn take(file: &mut DocumentMut, key: &str) -> Option<Item> {
    let (table, name) = parent(file, key)?;
    table.remove(&spelling(table, name))
}

fn quantity(value: f64, unit: &str) -> String {
    format!("{} {unit}", significant(if value.abs() < NEGLIGIBLE { 0.0 } else { value }, 5))
}

/// A twin that is just what the rig file says.
fn nominal(rig: &Rig, findings: &[Finding]) -> Result<DocumentMut, String> {
    let mut file = DocumentMut::new();
    set(&mut file, "format", i64::from(FORMAT), "");
    for axis in &rig.axes {
        let key = |name: &str| format!("axis.{}.{name}", axis.name);
        let found = |name: &str| findings.iter().find(|it| it.key == key(name)).map(|it| it.value);
        let resistance_ohm = found("resistance").or(axis.motor.map(|motor| motor.resistance_ohm)).ok_or_else(|| {
            format!("the run did not identify `{}`, and the rig file has no `motor` for it; give a twin file with --twin", axis.name)
        })?;
        set(&mut file, &key("inductance"), quantity(WINDING_S * resistance_ohm, "H"), ASSUMED);
        let units = if axis.motion == Motion::Turns {
            ["N*m/A", "kg*m^2", "N*m*s/rad", "N*m"]
        } else {
            ["N/A", "kg", "N*s/m", "N"]
        };
        if let Some(motor) = axis.motor {
            set(&mut file, &key("resistance"), quantity(motor.resistance_ohm, "ohm"), NOMINAL);
            let names = ["torque_constant", "inertia", "viscous_friction", "coulomb_friction"];
            let values = [
                motor.torque_constant,
                motor.inertia,
                motor.viscous_friction,
                motor.coulomb_friction,
            ];
            (0..names.len()).for_each(|k| {
                set(&mut file, &key(names[k]), quantity(values[k], units[k]), NOMINAL)
            });
        }
        if let Some([low, high]) = axis.travel.filter(|_| axis.parked.is_none()) {
            set(
                &mut file,
                &key("start"),
                quantity((low + high) / 2.0, axis.motion.unit()),
                ASSUMED,
            );
        }
    }
    for gauge in &rig.gauges {
        set(
            &mut file,
            &format!("gauge.{}.rated_output", gauge.name),
            quantity(gauge.rated_output * 1e3, "mV/V"),
            NOMINAL,
        );
    }
    rig.mechanism.iter().try_for_each(|mechanism| nominal_mechanism(&mut file, rig, mechanism))?;
    Ok(file)
}

fn nominal_mechanism(
    file: &mut DocumentMut,
    rig: &Rig,
    mechanism: &Mechanism,
) -> Result<(), String> {
    let unknown = || {
        format!(
            "the rig file does not say enough of its {} for a twin; give a twin file with --twin",
            mechanism.kind()
        )
    };
    let mut own: DocumentMut = rig.document.text().parse().map_err(|_| unknown())?;
    let key = |name: &str| format!("mechanism.{}.{name}", mechanism.kind());
    let mut given = |name: &str| take(&mut own, &key(name)).ok_or_else(unknown);
    match mechanism.as_kind() {
        Kind::ParallelogramArm(_) | Kind::FiveBar(_) => {
            for (name, mass) in given("masses")?.into_table().map_err(|_| unknown())? {
                set(file, &key(&name), mass.into_value().map_err(|_| unknown())?, NOMINAL);
            }
        }
        Kind::SerialChain(chain) => {
            set(
                file,
                &key("masses"),
                Array::from_iter(chain.masses.iter().map(|it| quantity(it.mass_kg, "kg"))),
                NOMINAL,
            );
        }
        Kind::RedundantPlanar(_) => {
            for (name, each, count) in [("rods", "rod", 4), ("pin_offsets", "pin_offset", 2)] {
                let length = given(each)?;
                set(
                    file,
                    &key(name),
                    Array::from_iter(vec![length.as_str().ok_or_else(unknown)?; count]),
                    NOMINAL,
                );
            }
            set(file, &key("stiffness"), STIFFNESS, ASSUMED);
        }
        Kind::Dynamometer(own) => set(file, &key("arm"), quantity(own.arm_m, "m"), NOMINAL),
        Kind::BudRoller(_) => return Err(unknown()),
    }
    Ok(())
}

/// The new file's text. The error is for the user.
pub fn write(
    base: Option<&Document>,
    rig: &Rig,
    run: &Run,
    origin: &str,
    findings: &[Finding],
) -> Result<String, String> {
    let mut file = base.map_or_else(
        || nominal(rig, findings),
        |base| base.text().parse().map_err(|error: toml_edit::TomlError| error.to_string()),
    )?;
    set(&mut file, "fitted_to", origin, "");
    let home = rig.homes().find(|home| Some(home.name()) == run.home.as_deref());
    if let Some(key) = home.and_then(|home| home.board().key) {
        set(&mut file, "wiring", key, "");
    }
    for Finding { key, value, uncertainty, unit, step, .. } in findings {
        let mut value = *value;
        if let Some(axis) = key.strip_suffix("coulomb_friction") {
            // Its default suits any friction, and an earlier value may not.
            take(&mut file, &format!("{axis}static_friction"));
        } else if let Some(axis) = key.strip_suffix("switch.hysteresis") {
            // From the motor's side, the gear's play looks like more of it.
            let play = parent(&mut file, &format!("{axis}backlash")).and_then(|(table, name)| {
                table.get(&spelling(table, name))?.as_str()?.parse::<NonNegative<Position>>().ok()
            });
            value = (value - play.map_or(0.0, |play| play.si())).max(0.0);
        }
        let doubt = uncertainty
            .filter(|width| *width > 0.0)
            .map(|width| format!("± {}, ", significant(width, 2)));
        set(
            &mut file,
            key,
            quantity(value, unit),
            &format!("{}from `{step}` of {origin}", doubt.unwrap_or_default()),
        );
    }
    Ok(format!(
        "# Written by `twinbench twin fit`. A value that names no run was not measured.\n{file}"
    ))
}
