// A motor behind a TB6612, with its encoder. It follows the pins edge by edge, so its current has ripple.

const RESISTANCE_OHM = 3.4;
const INDUCTANCE_H = 1e-3;
const TORQUE_CONSTANT = 0.12;
const INERTIA = 1.2e-4;
const VISCOUS = 1e-4;
const COULOMB_NM = 4e-3;
const COUNTS_PER_RAD = 2000 / (2 * Math.PI);
const LONGEST_STEP_NS = 20_000;

export class Motor {
  volts = 0;
  amps = 0;
  speed = 0;
  angle = 0;
  count = 0;
  timeNs = 0;

  /** From `firstPin` on, its pins are PWM, IN1, IN2, A and B. */
  constructor(chip, firstPin, supplyV, onDriven) {
    const [pwm, in1, in2, ...phases] = chip.gpio.slice(firstPin, firstPin + 5);
    Object.assign(this, { chip, phases, onDriven });
    const level = (pin) => Number(pin.outputEnable && pin.outputValue);
    for (const pin of [pwm, in1, in2]) {
      pin.addListener(() => {
        this.advance();
        this.volts = supplyV * level(pwm) * (level(in1) - level(in2));
      });
    }
  }

  /** Brings it up to the chip's time, and returns its current. */
  advance() {
    while (this.timeNs < this.chip.clock.nanos) {
      const endNs = Math.min(this.timeNs + LONGEST_STEP_NS, this.chip.clock.nanos);
      this.step((endNs - this.timeNs) * 1e-9);
      this.timeNs = endNs;
    }
    if (this.volts !== 0) this.onDriven();
    for (const count = Math.floor(this.angle * COUNTS_PER_RAD); this.count !== count; ) {
      this.count += Math.sign(count - this.count);
      this.phases[0].setInputValue(((this.count + 1) & 2) !== 0);
      this.phases[1].setInputValue((this.count & 2) !== 0);
      this.chip.pio[0].settle();
    }
    return this.amps;
  }

  step(seconds) {
    const [before, steady] = [this.amps, (this.volts - TORQUE_CONSTANT * this.speed) / RESISTANCE_OHM];
    this.amps = steady + (before - steady) * Math.exp((-seconds * RESISTANCE_OHM) / INDUCTANCE_H);
    const torque = (TORQUE_CONSTANT * (before + this.amps)) / 2 - VISCOUS * this.speed;
    const free = this.speed + (seconds * torque) / INERTIA;
    this.speed = Math.sign(free) * Math.max(0, Math.abs(free) - (seconds * COULOMB_NM) / INERTIA);
    this.angle += seconds * this.speed;
  }
}
