// An HX711, a NAU7802 and an ADS1220 that all give the same code, as far as their drivers use them.

function every(chip, periodNs, action) {
  const alarm = chip.clock.createAlarm(() => {
    action();
    alarm.schedule(periodNs);
  });
  alarm.schedule(periodNs);
}

const bytesOf = (counts) => [16, 8, 0].map((shift) => (counts >> shift) & 0xff);

function addHx711(chip, shared) {
  const [data, clock] = [chip.gpio[10], chip.gpio[11]];
  let [pulses, roseNs] = [0, 0];
  data.setInputValue(true);
  clock.addListener(() => {
    if (clock.outputValue) {
      roseNs = chip.clock.nanos;
      pulses += 1;
      data.setInputValue(pulses > 24 || ((shared.counts >> (24 - pulses)) & 1) === 1);
    } else if (chip.clock.nanos - roseNs < 200) {
      throw new Error("a clock pulse is shorter than the HX711 allows");
    }
  });
  every(chip, 12_500_000, () => {
    if (clock.outputValue || (pulses > 0 && chip.clock.nanos - roseNs < 100_000)) return;
    pulses = 0;
    data.setInputValue(!shared.arePresent);
  });
}

function addNau7802(chip, shared) {
  const [bus, registers] = [chip.i2c[1], new Uint8Array(32)];
  let pointer = null;
  // Each byte takes its time at 400 kHz.
  const later = (answer) => chip.clock.createAlarm(answer).schedule(22_500);
  chip.gpio[14].setInputValue(true);
  bus.onConnect = (address, isReading) => {
    if (!isReading) pointer = null;
    later(() => bus.completeConnect(shared.arePresent && address === 0x2a));
  };
  bus.onWriteByte = (byte) => {
    if (pointer === null) pointer = byte;
    // It is awake, and calibrated, at once.
    else registers[pointer] = [byte | 0x08, byte, byte & ~0x04][pointer] ?? byte;
    later(() => bus.completeWrite(true));
  };
  bus.onReadByte = () => {
    if (pointer === 0x12) registers[0] &= ~0x20;
    later(() => bus.completeRead(registers[pointer++]));
  };
  every(chip, 12_500_000, () => {
    registers.set(bytesOf(shared.counts), 0x12);
    registers[0] |= 0x20;
  });
}

function addAds1220(chip, shared) {
  const [bus, select, ready] = [chip.spi[0], chip.gpio[12], chip.gpio[13]];
  let [heard, registers] = [[], []];
  select.addListener(() => {
    if (heard[0] === 0x43) registers = heard.slice(1);
    if (heard[0] === 0x10) ready.setInputValue(true);
    heard = [];
  });
  bus.onTransmit = (byte) => {
    const isSpokenTo = shared.arePresent && !select.outputValue && bus.spiMode === 1;
    const answers = { 0x10: bytesOf(shared.counts), 0x23: registers }[heard[0]];
    const answer = isSpokenTo ? answers?.[heard.length - 1] : 0;
    if (isSpokenTo) heard.push(byte);
    chip.clock.createAlarm(() => bus.completeTransmit(answer ?? 0)).schedule(2000);
  };
  every(chip, 11_111_000, () => ready.setInputValue(!shared.arePresent));
}

export function addConverters(chip) {
  const shared = { counts: 0, arePresent: true };
  [addHx711, addNau7802, addAds1220].forEach((add) => add(chip, shared));
  return shared;
}
