//! Checks a mechanism's table against the rig's axes and gauges.

use std::fmt::Display;
use std::ops::Range;

use twinbench_mechanics::{arm, chain, five_bar, planar};
use twinbench_protocol::PickSettings;

use super::schema::{self, Table};
use super::{Accelerometer, Arm, Chain, FiveBar, Mechanism, Planar, Roller};
use crate::quantity::{Motion, NonNegative, Positive, Time};
use crate::rig::Rig;
use crate::rig::devices::range;
use crate::rig::schema::Name;
use crate::units::STANDARD_GRAVITY_M_S2;
use crate::{FileError, Spanned};

const DEFAULT_FORWARD_MARGIN_RAD: f64 = 10.0_f64.to_radians();
/// The roller's speed loop is this much slower than its filter.
const BANDWIDTH_SHARE: f32 = 0.25;
const LONGEST_PICK_S: f32 = 600.0;
/// The driver's settings that a file can get wrong, and their keys there.
const ROLLER_KEYS: [(&str, &str); 4] = [
    ("least_parting_nm", "`least_parting_torque`"),
    ("contact_nm", "`contact_torque`"),
    ("limit_nm", "`torque_limit`"),
    ("drop_share", "`drop`"),
];

struct Resolver<'a> {
    rig: &'a Rig,
    span: Range<usize>,
    taken_axes: Vec<usize>,
}

pub fn resolve(rig: &Rig, table: &Spanned<Table>) -> Result<Mechanism, FileError> {
    let mut resolver = Resolver { rig, span: table.span(), taken_axes: Vec::new() };
    Ok(match table.get_ref() {
        Table::ParallelogramArm(table) => Mechanism::ParallelogramArm(resolver.arm(table)?),
        Table::RedundantPlanar(table) => Mechanism::RedundantPlanar(resolver.planar(table)?),
        Table::FiveBar(table) => Mechanism::FiveBar(resolver.five_bar(table)?),
        Table::SerialChain(table) => Mechanism::SerialChain(resolver.chain(table)?),
        Table::BudRoller(table) => Mechanism::BudRoller(resolver.roller(table)?),
    })
}

impl Resolver<'_> {
    fn checked<T>(&self, outcome: Result<T, impl Display>) -> Result<T, FileError> {
        outcome.map_err(|error| {
            self.rig.document.error(
                self.span.clone(),
                &error.to_string(),
                "check this mechanism's values",
            )
        })
    }

    fn axis(&mut self, name: &Name, motion: Option<Motion>) -> Result<usize, FileError> {
        let index = self.rig.find_axis(&self.rig.document, name)?;
        let refuse = |message, help| Err(self.rig.document.error(name.span(), message, help));
        if self.taken_axes.contains(&index) {
            return refuse("one axis cannot drive two joints", "name different axes");
        }
        match motion.filter(|motion| *motion != self.rig.axes[index].motion) {
            Some(Motion::Turns) => {
                return refuse("this axis must turn", "give its encoder `counts_per_turn`");
            }
            Some(Motion::Slides) => {
                return refuse("this axis must slide", "give its encoder a `resolution`");
            }
            None => self.taken_axes.push(index),
        }
        Ok(index)
    }

    /// An axis that can find its position, and hold it.
    fn joint(
        &mut self,
        name: &Name,
        motion: Option<Motion>,
        needs_travel: bool,
    ) -> Result<usize, FileError> {
        let index = self.axis(name, motion)?;
        let axis = &self.rig.axes[index];
        let (lack, key) = match () {
            () if axis.home.is_none() && axis.parked.is_none() => {
                ("must know its position", "`home` or `parked`")
            }
            () if needs_travel && axis.travel.is_none() => {
                ("needs travel limits", "`limits.travel`")
            }
            () if !axis.has_gains => ("needs a servo", "`gains`"),
            () => return Ok(index),
        };
        Err(self.rig.document.error(
            name.span(),
            &format!("an axis of this mechanism {lack}"),
            &format!("add {key} to it"),
        ))
    }

    fn joints<const N: usize>(
        &mut self,
        names: &[Name; N],
        motion: Motion,
        needs_travel: bool,
    ) -> Result<[usize; N], FileError> {
        let mut axes = [0; N];
        for (axis, name) in axes.iter_mut().zip(names) {
            *axis = self.joint(name, Some(motion), needs_travel)?;
        }
        Ok(axes)
    }

    /// The positions of a closed chain, whose joints cannot seek their switches one by one.
    fn parked<const N: usize>(
        &self,
        axes: [usize; N],
        names: &[Name; N],
    ) -> Result<[f64; N], FileError> {
        match axes.iter().position(|axis| self.rig.axes[*axis].parked.is_none()) {
            Some(place) => Err(self.rig.document.error(
                names[place].span(),
                "a joint of a closed chain cannot home alone",
                "give it `parked` in place of `home`",
            )),
            None => Ok(axes.map(|axis| self.rig.axes[axis].parked.unwrap_or(0.0))),
        }
    }

    fn arm(&mut self, table: &schema::Arm) -> Result<Arm, FileError> {
        let arm = arm::Arm::new(
            table.shoulder_height.si(),
            table.upper_arm.si(),
            table.forearm.si(),
            table.tool_offset.si(),
        );
        let linkage = arm::Linkage {
            crank_m: table.crank.si(),
            first_offset: (table.first_offset.si(), table.first_offset_angle.si()),
            second_offset: (table.second_offset.si(), table.second_offset_angle.si()),
        };
        Ok(Arm {
            axes: self.joints(&table.axes, Motion::Turns, true)?,
            dynamics: table.masses.as_ref().map(|masses| {
                arm::Dynamics::new(&arm, &linkage, &masses.si(), STANDARD_GRAVITY_M_S2)
            }),
            arm,
            linkage,
            elbow_rad: range(&self.rig.document, &table.elbow)?,
        })
    }

    fn planar(&mut self, table: &schema::Planar) -> Result<Planar, FileError> {
        let (rig, mut found) = (self.rig, Vec::new());
        for name in table.gauges.iter().chain(&table.endplate_gauge) {
            let gauge = rig.find_gauge(&rig.document, name)?;
            if found.contains(&gauge) {
                return Err(rig.document.error(
                    name.span(),
                    "one gauge cannot be in two places",
                    "name different gauges",
                ));
            }
            found.push(gauge);
        }
        let axes = self.joints(&table.axes, Motion::Slides, true)?;
        let planar =
            self.checked(planar::Planar::symmetric(table.rod.si(), table.pin_offset.si()))?;
        let fit = planar.pose(self.parked(axes, &table.axes)?).map_err(|error| error.to_string());
        self.checked(
            fit.and_then(|fit| Planar::check_misfit(fit.misfit_m))
                .map_err(|error| format!("where it is parked, {error}")),
        )?;
        Ok(Planar {
            axes,
            gauges: [0, 1, 2, 3].map(|rod| found[rod]),
            endplate_gauge: found.get(4).copied(),
            planar,
        })
    }

    fn five_bar(&mut self, table: &schema::FiveBar) -> Result<FiveBar, FileError> {
        let axes = self.joints(&table.axes, Motion::Turns, false)?;
        let own = axes.map(|axis| &self.rig.axes[axis]);
        let [driven_m, distal_m] =
            [table.driven, table.distal].map(|pair| pair.map(|length| length.si()));
        let bars = five_bar::FiveBar::new(
            table.supports.map(|point| point.map(|length| length.si())),
            driven_m,
            distal_m,
        );
        let bars =
            self.checked(bars.and_then(|bars| bars.with_limits(own.map(|axis| axis.travel))))?;
        let assembly = match table.assembly {
            schema::Side::Left => five_bar::Side::Left,
            schema::Side::Right => five_bar::Side::Right,
        };
        self.checked(
            bars.forward(self.parked(axes, &table.axes)?, assembly)
                .map_err(|error| format!("where it is parked, {error}")),
        )?;

        let sine = |margin: Option<(Range<usize>, f64)>, default_rad| match margin {
            Some((span, rad)) if rad >= 80.0_f64.to_radians() => {
                Err(self.rig.document.error(span, "a margin must be under 80°", ""))
            }
            margin => Ok(libm::sin(margin.map_or(default_rad, |(_, rad)| rad))),
        };
        let forward = sine(
            table.forward_margin.as_ref().map(|it| (it.span(), it.get_ref().si())),
            DEFAULT_FORWARD_MARGIN_RAD,
        )?;
        let inverse =
            sine(table.inverse_margin.as_ref().map(|it| (it.span(), it.get_ref().si())), 0.0)?;
        let gravity_m_s2 = [0.0, if table.upright { -STANDARD_GRAVITY_M_S2 } else { 0.0 }];
        let masses = table.masses.si();
        let motors_kg_m2 = own.map(|axis| axis.motor.map_or(0.0, |motor| motor.inertia));
        Ok(FiveBar {
            axes,
            assembly,
            search: five_bar::Search::new(forward, inverse),
            gravity_m_s2,
            dynamics: self.checked(five_bar::Dynamics::new(&bars, &masses, gravity_m_s2))?,
            driven_dynamics: self.checked(five_bar::Dynamics::new(
                &bars,
                &five_bar::Masses { motors_kg_m2, ..masses },
                gravity_m_s2,
            ))?,
            bars,
        })
    }

    fn chain(&mut self, table: &schema::Chain) -> Result<Chain, FileError> {
        let (mut axes, mut joints, mut masses) = (Vec::new(), Vec::new(), Vec::new());
        for (link, row) in table.joints.iter().enumerate() {
            axes.push(self.joint(&row.axis, None, true)?);
            let axis = &self.rig.axes[axes[link]];
            joints.push(chain::Joint {
                kind: if axis.motion == Motion::Turns {
                    chain::Kind::Revolute
                } else {
                    chain::Kind::Prismatic
                },
                alpha_rad: row.alpha.si(),
                a_m: row.a.si(),
                d_m: row.d.si(),
                theta_rad: row.theta.si(),
                limits: axis.travel.unwrap_or_default(),
            });
            masses.push(chain::PointMass {
                link,
                mass_kg: row.mass.si(),
                at_m: row.centre.map(|length| length.si()),
            });
        }
        let convention = match table.convention {
            schema::Convention::Modified => chain::Convention::Modified,
            schema::Convention::Classic => chain::Convention::Classic,
        };
        let chain = chain::Chain::new(convention, &joints)
            .and_then(|chain| chain.with_tool(table.tool.map(|length| length.si())));
        let speeds: Vec<f64> = axes.iter().map(|axis| self.rig.axes[*axis].max_speed).collect();
        Ok(Chain {
            chain: self.checked(self.checked(chain)?.with_mobility(&speeds))?,
            axes,
            masses,
        })
    }

    fn roller(&mut self, table: &schema::Roller) -> Result<Roller, FileError> {
        let index = self.axis(&table.axis, Some(Motion::Turns))?;
        let (document, axis) = (&self.rig.document, &self.rig.axes[index]);
        let Some(motor) = axis.motor.filter(|_| axis.travel.is_none()) else {
            let help = "give the axis a `motor` table, as `identify-motor` finds it, and no `limits.travel`";
            return Err(document.error(
                table.axis.span(),
                "the rollers need their motor's constants, and must turn freely",
                help,
            ));
        };
        if table.speed.get_ref().si() > axis.max_speed {
            return Err(document.error(
                table.speed.span(),
                "this is above the axis's speed limit",
                "lower it",
            ));
        }
        let seconds = |time: Option<Positive<Time>>, default_s| {
            time.map_or(default_s, |time| time.si() as f32)
        };
        let filter_s = seconds(table.filter, 0.008);
        let settings = PickSettings {
            resistance_ohm: motor.resistance_ohm as f32,
            torque_constant_nm_a: motor.torque_constant as f32,
            inertia_kg_m2: motor.inertia as f32,
            viscous_nm_s: motor.viscous_friction as f32,
            coulomb_nm: motor.coulomb_friction as f32,
            torque_ratio: table.torque_ratio.si() as f32,
            max_voltage_v: axis.max_voltage_v as f32,
            speed_rad_s: table.speed.get_ref().si() as f32,
            ramp_s: seconds(table.ramp, 0.3),
            bandwidth_rad_s: BANDWIDTH_SHARE / filter_s,
            filter_s,
            contact_nm: table.contact_torque.si() as f32,
            least_parting_nm: table.least_parting_torque.si() as f32,
            drop_share: table.drop.map_or(0.5, |share| share.si() as f32),
            limit_nm: table.torque_limit.si() as f32,
            stall_s: seconds(table.stall_time, 0.2),
            reverse_s: seconds(table.reverse_time, 0.4),
            retries: table.retries.unwrap_or(2) as f32,
            linger_s: table.linger.unwrap_or(NonNegative::new(0.5)).si() as f32,
            timeout_s: seconds(table.timeout, 8.0).min(LONGEST_PICK_S),
        };
        let in_keys = |text: String| {
            ROLLER_KEYS.iter().fold(text, |text, (setting, key)| text.replace(setting, key))
        };
        self.checked(settings.check().map_err(|error| in_keys(format!("the roller's {error}"))))?;
        let accelerometer = table.accelerometer.as_ref();
        let accelerometer = accelerometer.map(|it| Accelerometer {
            zero_v: it.zero.si(),
            volts_per_m_s2: it.per_g.si() / STANDARD_GRAVITY_M_S2,
        });
        Ok(Roller { axes: [index], settings, accelerometer })
    }
}
