//! Conversions against the worked figures in the sensors' data sheets.

use embedded_hal::i2c::ErrorKind;
use embedded_hal_mock::eh1::i2c::{Mock, Transaction};
use twinbench_dc_motor::sense::{AnalogCurrent, AnalogVoltage, Ina2xx, InaError, InaModel};
use twinbench_traits::AnalogInput;

struct Steady(f32);

impl AnalogInput for Steady {
    type Error = ();
    fn read_volts(&mut self) -> Result<f32, ()> {
        Ok(self.0)
    }
}

fn assert_near(value: f32, expected: f32) {
    assert!((value - expected).abs() < 1e-4, "{value} is not {expected}");
}

fn register(index: u8, value: u16) -> Transaction {
    Transaction::write_read(0x40, vec![index], value.to_be_bytes().to_vec())
}

#[test]
fn analog_sensors_scale_their_inputs() {
    // An ACS712-20A gives 100 mV/A about 2.5 V.
    assert_near(AnalogCurrent::new(Steady(2.2), 2.5, 0.1).read_amps().unwrap(), -3.0);
    assert_near(AnalogVoltage::new(Steady(2.0), 11.0).read_volts().unwrap(), 22.0);
}

#[test]
fn ina226_reads_10_amps_and_11_98_volts() {
    let configure = Transaction::write(0x40, vec![0, 0x40, 0x1F]);
    let traffic = [
        configure,
        register(1, 0x1F40),
        register(2, 0x2570),
        register(1, 0xE0C0),
        register(1, 0x8000),
    ];
    let mut monitor = Ina2xx::new(Mock::new(&traffic), 0x40, InaModel::Ina226, 0.002);
    assert_near(monitor.read_amps().unwrap(), 10.0);
    assert_near(monitor.read_volts().unwrap(), 11.98);
    assert_near(monitor.read_amps().unwrap(), -10.0);
    assert_eq!(monitor.read_amps(), Err(InaError::Saturated));
    monitor.release().done();
}

#[test]
fn ina219_drops_its_flag_bits_and_is_configured_again_after_an_error() {
    let configure = Transaction::write(0x40, vec![0, 0x39, 0x9F]);
    let failure = register(1, 0).with_error(ErrorKind::Bus);
    let traffic = [
        configure.clone(),
        register(1, 0x07D0),
        failure,
        configure,
        register(2, 0x5D9A),
        register(1, 0x7D00),
    ];
    let mut monitor = Ina2xx::new(Mock::new(&traffic), 0x40, InaModel::Ina219, 0.002);
    assert_near(monitor.read_amps().unwrap(), 10.0);
    assert_eq!(monitor.read_amps(), Err(InaError::Bus(ErrorKind::Bus)));
    assert_near(monitor.read_volts().unwrap(), 11.98);
    assert_eq!(monitor.read_amps(), Err(InaError::Saturated));
    monitor.release().done();
}

#[test]
fn an_ina226_that_shows_its_power_on_configuration_has_been_reset() {
    let configure = Transaction::write(0x40, vec![0, 0x40, 0x1F]);
    let traffic = [
        configure.clone(),
        register(0, 0x401F),
        register(0, 0x4127),
        configure,
        register(1, 0x1F40),
    ];
    let mut monitor = Ina2xx::new(Mock::new(&traffic), 0x40, InaModel::Ina226, 0.002);
    assert_eq!(monitor.check_configuration(), Ok(()));
    assert_eq!(monitor.check_configuration(), Err(InaError::Reset));
    assert_near(monitor.read_amps().unwrap(), 10.0);
    monitor.release().done();
}
