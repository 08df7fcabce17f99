//! Motor current and supply voltage.

use embedded_hal::i2c::I2c;
use twinbench_traits::AnalogInput;

/// A current sensor with a voltage output, such as an ACS712 or a shunt amplifier.
#[derive(Debug)]
pub struct AnalogCurrent<A> {
    input: A,
    zero_v: f32,
    amps_per_volt: f32,
}

impl<A: AnalogInput> AnalogCurrent<A> {
    /// `zero_v` is the output with no current. A negative sensitivity reverses the sign.
    pub fn new(input: A, zero_v: f32, volts_per_amp: f32) -> Self {
        Self { input, zero_v, amps_per_volt: 1.0 / volts_per_amp }
    }

    /// Converts once. The reading clips where the input does.
    pub fn read_amps(&mut self) -> Result<f32, A::Error> {
        Ok((self.input.read_volts()? - self.zero_v) * self.amps_per_volt)
    }

    /// Gives back the input.
    pub fn release(self) -> A {
        self.input
    }
}

/// A voltage read through a resistive divider.
#[derive(Debug)]
pub struct AnalogVoltage<A> {
    input: A,
    divider: f32,
}

impl<A: AnalogInput> AnalogVoltage<A> {
    /// `divider` is the measured voltage over the pin's: 11 for 100 kΩ above 10 kΩ.
    pub fn new(input: A, divider: f32) -> Self {
        Self { input, divider }
    }

    /// Converts once.
    pub fn read_volts(&mut self) -> Result<f32, A::Error> {
        Ok(self.input.read_volts()? * self.divider)
    }

    /// Gives back the input.
    pub fn release(self) -> A {
        self.input
    }
}

/// Which current monitor is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum InaModel {
    /// ±320 mV across the shunt, in steps of 10 µV; up to 26 V.
    Ina219,
    /// ±81.92 mV across the shunt, in steps of 2.5 µV; up to 36 V.
    Ina226,
}

impl InaModel {
    fn configuration(self) -> u16 {
        match self {
            // 32 V, ±320 mV, 12 bits, which is also what a reset leaves.
            Self::Ina219 => 0x399F,
            // 588 µs on the shunt and 140 µs on the bus: a fresh pair every millisecond.
            Self::Ina226 => 0x401F,
        }
    }
}

/// Why a current monitor gave no reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum InaError<E> {
    /// The transfer failed.
    #[error("the I2C transfer to the current monitor failed: {0:?}")]
    Bus(E),
    /// The shunt voltage is at the end of the range, so the current is at least that large.
    #[error("the current is beyond the monitor's range")]
    Saturated,
    /// The chip has lost its configuration, so its last readings may have been stale.
    #[error("the current monitor has been reset")]
    Reset,
}

/// An INA219 or INA226 that converts without pause. A read returns its newest result.
#[derive(Debug)]
pub struct Ina2xx<I> {
    i2c: I,
    address: u8,
    model: InaModel,
    shunt_ohm: f32,
    configured: bool,
}

const CONFIG_REGISTER: u8 = 0;
const SHUNT_REGISTER: u8 = 1;
const BUS_REGISTER: u8 = 2;

impl<I: I2c> Ina2xx<I> {
    /// Sends nothing: the chip is configured by the first read, and again after a bus error.
    pub fn new(i2c: I, address: u8, model: InaModel, shunt_ohm: f32) -> Self {
        Self { i2c, address, model, shunt_ohm, configured: false }
    }

    /// The current through the shunt, positive from IN+ to IN−.
    pub fn read_amps(&mut self) -> Result<f32, InaError<I::Error>> {
        let steps = self.read_register(SHUNT_REGISTER)?.cast_signed();
        let (step_v, rail_steps) = match self.model {
            InaModel::Ina219 => (10e-6, 32_000),
            InaModel::Ina226 => (2.5e-6, 32_767),
        };
        if steps.unsigned_abs() >= rail_steps {
            return Err(InaError::Saturated);
        }
        Ok(f32::from(steps) * step_v / self.shunt_ohm)
    }

    /// The voltage at the bus input.
    pub fn read_volts(&mut self) -> Result<f32, InaError<I::Error>> {
        let register = self.read_register(BUS_REGISTER)?;
        Ok(match self.model {
            InaModel::Ina219 => f32::from(register >> 3) * 4e-3,
            InaModel::Ina226 => f32::from(register) * 1.25e-3,
        })
    }

    /// Reads the configuration back, in one transfer. After a reset an INA226 goes on answering, but
    /// converts only every 2.2 ms. The next read then configures it again.
    pub fn check_configuration(&mut self) -> Result<(), InaError<I::Error>> {
        self.configured = self.read_register(CONFIG_REGISTER)? == self.model.configuration();
        if self.configured { Ok(()) } else { Err(InaError::Reset) }
    }

    /// Gives back the bus.
    pub fn release(self) -> I {
        self.i2c
    }

    fn read_register(&mut self, register: u8) -> Result<u16, InaError<I::Error>> {
        if !core::mem::take(&mut self.configured) {
            let [high, low] = self.model.configuration().to_be_bytes();
            self.i2c.write(self.address, &[CONFIG_REGISTER, high, low]).map_err(InaError::Bus)?;
        }
        // The pointer is sent every time, because a chip reset moves it to the configuration.
        let mut bytes = [0; 2];
        self.i2c.write_read(self.address, &[register], &mut bytes).map_err(InaError::Bus)?;
        self.configured = true;
        Ok(u16::from_be_bytes(bytes))
    }
}
