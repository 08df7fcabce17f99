//! The faults, with what the bench should make of each.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    EncoderReversed,
    EncoderDead,
    MotorOpen,
    MotorJam,
    CurrentDead,
    GaugeAbsent,
    GaugeStuckLow,
    GaugeSaturated,
    AdcAbsent,
    SwitchStuck,
    SwitchDead,
    RollerJam,
    LinkDrop,
    ControllerReboot,
    HighResistance,
    WeakMagnet,
    HighFriction,
    Backlash,
    EncoderLostCounts,
    GaugeNonlinear,
    GaugeHysteresis,
    GaugeCreep,
    GaugeDrift,
    GaugeNoisy,
    RollerSlip,
    GaugeSlowClock,
    GaugeFastOscillator,
    AdcSlow,
    AdcReset,
    CounterWrap,
    StartOnSwitch,
    SwitchNoise,
    SupplySag,
    LinkCorrupt,
    WrongWeight,
    SwingingWeight,
}

/// The kind of device that a fault fits.
#[derive(Clone, Copy, Debug)]
pub enum Fits {
    Axis,
    /// An axis whose encoder a 16-bit timer counts.
    Timer,
    Switch,
    Roller,
    Gauge,
    /// A converter whose model lists the fault.
    Converter,
    Supply,
    Link,
    Controller,
}

/// What a sound bench and suite make of a fault at its default size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expected {
    /// The rig is stopped, with this diagnosis.
    Named(&'static str),
    /// A limit fails.
    Fails,
    /// The results do not differ, and the report has this count.
    Counted(&'static str),
}

/// A fault that can be injected.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fault {
    /// As `--fault` takes it.
    pub name: &'static str,
    /// What happens.
    pub effect: &'static str,
    /// What should come of it.
    pub expected: Expected,
    /// Its default size, with its unit.
    pub size: Option<(f64, &'static str)>,
    /// When it strikes by default, counted from when a host first sets the rig up.
    pub start_s: f64,
    pub(crate) kind: Kind,
    pub(crate) fits: Fits,
}

const fn fault(
    name: &'static str,
    kind: Kind,
    fits: Fits,
    expected: Expected,
    effect: &'static str,
) -> Fault {
    Fault { name, effect, expected, size: None, start_s: 0.0, kind, fits }
}

impl Fault {
    const fn of(self, size: f64, unit: &'static str) -> Self {
        Self { size: Some((size, unit)), ..self }
    }

    const fn after(self, start_s: f64) -> Self {
        Self { start_s, ..self }
    }
}

#[rustfmt::skip]
pub const CATALOGUE: &[Fault] = {
    use Expected::{Counted, Fails, Named};
    use Fits::{Axis, Controller, Converter, Gauge, Link, Roller, Supply, Switch, Timer};
    &[
        fault("encoder-reversed", Kind::EncoderReversed, Axis, Named("feedback-reversed"), "the encoder's A and B are swapped"),
        fault("encoder-dead", Kind::EncoderDead, Axis, Named("no-feedback"), "the count stands still while the motor turns"),
        fault("motor-open", Kind::MotorOpen, Axis, Named("motor-open"), "a motor lead is broken"),
        fault("motor-jam", Kind::MotorJam, Axis, Named("stall"), "the shaft cannot turn"),
        fault("current-dead", Kind::CurrentDead, Axis, Named("no-current-signal"), "the current sensor reads 0 A"),
        fault("gauge-absent", Kind::GaugeAbsent, Converter, Named("gauge-not-responding"), "the HX711's DOUT stays high"),
        fault("gauge-stuck-low", Kind::GaugeStuckLow, Converter, Named("gauge-not-responding"), "the HX711's DOUT stays low"),
        fault("gauge-saturated", Kind::GaugeSaturated, Gauge, Named("gauge-saturated"), "the bridge is open, so the reading is on a rail"),
        fault("adc-absent", Kind::AdcAbsent, Converter, Named("gauge-not-responding"), "a converter on I2C or SPI does not answer"),
        fault("switch-stuck", Kind::SwitchStuck, Switch, Named("switch-never-released"), "the home switch never releases"),
        fault("switch-dead", Kind::SwitchDead, Switch, Named("switch-not-found"), "the home switch never trips"),
        fault("roller-jam", Kind::RollerJam, Roller, Named("stall"), "a twig comes with each bud, and does not part"),
        fault("link-drop", Kind::LinkDrop, Link, Named("link-lost"), "the port closes in the middle of a frame").after(2.0),
        fault("controller-reboot", Kind::ControllerReboot, Controller, Named("controller-restarted"), "the controller restarts, and forgets its counts").after(2.0),

        fault("high-resistance", Kind::HighResistance, Axis, Fails, "worn brushes add this to the resistance").of(30.0, "%"),
        fault("weak-magnet", Kind::WeakMagnet, Axis, Fails, "the torque constant loses this").of(15.0, "%"),
        fault("high-friction", Kind::HighFriction, Axis, Fails, "a dry gearbox adds this to the friction").of(100.0, "%"),
        fault("backlash", Kind::Backlash, Axis, Fails, "this much more play lies between encoder and load; mm on a slide").of(0.5, "deg"),
        fault("encoder-lost-counts", Kind::EncoderLostCounts, Axis, Fails, "this share of the edges is lost above 60 % of the speed limit").of(2.0, "%"),
        fault("gauge-nonlinear", Kind::GaugeNonlinear, Gauge, Fails, "the curve bows this much further from its end points").of(5.0, "%"),
        fault("gauge-hysteresis", Kind::GaugeHysteresis, Gauge, Fails, "the hysteresis loop is this much wider").of(2.0, "%"),
        fault("gauge-creep", Kind::GaugeCreep, Gauge, Fails, "the gauge creeps this much more").of(0.5, "%"),
        fault("gauge-drift", Kind::GaugeDrift, Gauge, Fails, "the zero drifts this much more").of(0.3, "%/min"),
        fault("gauge-noisy", Kind::GaugeNoisy, Gauge, Fails, "each reading has this much more noise").of(0.1, "%"),
        fault("roller-slip", Kind::RollerSlip, Roller, Fails, "worn rollers lose this share of their grip").of(50.0, "%"),

        fault("gauge-slow-clock", Kind::GaugeSlowClock, Converter, Counted("spoiled_reads"), "in this share of the reads a pause holds SCK high for 130 µs").of(0.5, "%"),
        fault("gauge-fast-oscillator", Kind::GaugeFastOscillator, Converter, Counted("converters_off_rate"), "the HX711 converts this much more often").of(17.125, "%"),
        fault("adc-slow", Kind::AdcSlow, Converter, Counted("converters_off_rate"), "the conversions of a chip on I2C or SPI take this much longer").of(10.0, "%"),
        fault("adc-reset", Kind::AdcReset, Converter, Counted("converter_resets"), "the registers of a converter on I2C or SPI return to their defaults this often").of(20.0, "s").after(2.0),
        fault("counter-wrap", Kind::CounterWrap, Timer, Counted("counter_wraps"), "the 16-bit counter starts at 65,530, and dithers across the wrap"),
        fault("start-on-switch", Kind::StartOnSwitch, Switch, Counted("starts_on_switch"), "the axis rests on its home switch"),
        fault("switch-noise", Kind::SwitchNoise, Switch, Counted("switch_glitches"), "as the motor starts, the switch has glitches from 10 µs to this long").of(500.0, "us"),
        fault("supply-sag", Kind::SupplySag, Supply, Counted("supply_sags"), "the supply has this much more resistance").of(0.25, "ohm"),
        fault("link-corrupt", Kind::LinkCorrupt, Link, Counted("lost_samples"), "this share of the bytes is flipped, lost or doubled").of(0.01, "%"),
        fault("wrong-weight", Kind::WrongWeight, Gauge, Counted("wrong_weights"), "the third weight is too heavy, once, by this share of the capacity").of(25.0, "%"),
        fault("swinging-weight", Kind::SwingingWeight, Gauge, Counted("slow_settlings"), "the third weight swings, and takes this long to lose most of that").of(2.0, "s"),
    ]
};
