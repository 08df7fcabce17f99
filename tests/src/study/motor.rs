use super::{Dice, Gains, Trial, run_step};

/// The time from a tick's stamp to its new duty: two reads of the ADC.
const CONTROLLER_DELAY_S: f64 = 10e-6;

/// The published protocol, on a motor within about a factor of two of the arm's.
pub fn motor_trial(seed: u64, gains: Gains) -> Trial {
    let mut dice = Dice(fastrand::Rng::with_seed(seed));
    let (r, k, l) = (dice.between(1.2, 4.0), dice.between(2.5, 5.0), dice.between(1.5e-3, 6e-3));
    let (j, b, tc) = (dice.between(0.08, 0.3), dice.between(0.1, 0.4), dice.between(0.2, 0.6));
    let (delay, sag, backlash) =
        (dice.between(2e-5, 3e-4), dice.between(0.0, 0.06), dice.between(0.0, 0.1));
    let (offset, noise, stiction) =
        (dice.between(-0.03, 0.03), dice.between(0.01, 0.04), dice.between(1.0, 1.5));
    let (voltage_tolerance, voltage_error) = dice.gain(gains, 0.5);
    let (current_tolerance, current_error) = dice.gain(gains, 1.0);
    let (load, sampled_after_us) = (1e-4, dice.between(-0.2, 0.2));
    let rig = format!(
        r#"name = "study"
        supply = "24 V"
        clock_tolerance = "0 %"
        [[axis]]
        name = "motor"
        stop = "brake"
        encoder.counts_per_turn = 40000
        [axis.limits]
        peak_current = "24 A"
        continuous_current = "4 A"
        thermal_time = "30 s"
        stall_current = "3 A"
        stall_time = "0.2 s"
        speed = "8 rad/s"
        following_error = "10 deg"
        [wiring.nucleo]
        supply.analog = {{ pin = "PA4", divider = 11, tolerance = "{voltage_tolerance} %" }}
        [wiring.nucleo.axis.motor]
        bridge.pwm-dir = {{ pwm = "PC6", direction = "PC10", zero_duty = "brake" }}
        encoder.timer = "TIM1"
        current.analog = {{ pin = "PC0", zero = "1.65 V", sensitivity = "66 mV/A", tolerance = "{current_tolerance} %" }}"#
    );
    let twin = format!(
        r#"supply = {{ resistance = "{sag} ohm", gain_error = "{voltage_error} %", noise = "10 mV" }}
        [axis.motor]
        resistance = "{r} ohm"
        torque_constant = "{k} N*m/A"
        inductance = "{l} H"
        inertia = "{} kg*m^2"
        load_inertia = "{load} kg*m^2"
        viscous_friction = "{b} N*m*s/rad"
        coulomb_friction = "{tc} N*m"
        static_friction = "{} N*m"
        delay = "{delay} s"
        backlash = "{backlash} deg"
        current = {{ gain_error = "{current_error} %", offset = "{offset} A", noise = "{noise} A", sampled_after = "{sampled_after_us} us" }}"#,
        j - load,
        stiction * tc
    );
    let step = "[[step]]\nname = 'motor'\nprocedure = 'identify-motor'\naxis = 'motor'";
    let damping = k * k + r * b;
    let truths = vec![
        ("resistance", r),
        ("torque_constant", k),
        ("inductance", l),
        ("inertia", j),
        ("viscous_friction", b),
        ("coulomb_friction", tc),
        ("gain", k / damping),
        ("time_constant", r * j / damping),
        ("delay", delay + CONTROLLER_DELAY_S),
        ("two_voltage_resistance", r),
        ("two_voltage_torque_constant", k),
        ("two_voltage_viscous_friction", b),
        ("two_voltage_coulomb_friction", tc),
    ];
    (run_step([&rig, &twin, step], seed, None), truths)
}
