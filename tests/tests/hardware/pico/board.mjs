// Runs the Pico's firmware in rp2040js, with the rig of rig.toml around it.
// Usage: node board.mjs MODULES UF2 DESCRIPTOR, where the last is the open end of a serial line.
// Each line on standard input is a command, and gets one line that starts with "= ".

import { readFileSync, readSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setImmediate, setTimeout } from "node:timers/promises";

import { addConverters } from "./converters.mjs";
import { Motor } from "./motor.mjs";

const [modules, image, descriptor] = process.argv.slice(2);
const { ConsoleLogger, LogLevel, RP2040, USBCDC } = createRequire(`${modules}/`)("rp2040js");

const FLASH = 0x1000_0000;
const VECTORS = FLASH + 0x100;
const SUPPLY_V = 12;
const STOP_PIN = 22;
/** The board is kept slower than this share of real time, so that a busy computer is no silent host. */
const TOP_SPEED = 0.25;

const state = { earlierNs: 0, lastDrivenUs: 0, busiestUs: 0, mustRestart: false };
let chip, usb, motors, converters;
const nowUs = () => Math.round((state.earlierNs + chip.clock.nanos) / 1000);

/** As the boot ROM does, which takes only blocks that are marked for this chip. */
function flashUf2() {
  const file = readFileSync(image);
  for (let at = 0; at < file.length; at += 512) {
    const word = (index) => file.readUInt32LE(at + 4 * index);
    const marks = [0, 1, 2, 4, 5, 6, 7, 127].map(word).join();
    const expected = [0x0a324655, 0x9e5d5157, 0x2000, 256, at / 512, file.length / 512, 0xe48bff56, 0x0ab16f30];
    if (marks !== expected.join() || word(3) % 256 !== 0) throw new Error(`bad block at ${at}`);
    chip.flash.set(file.subarray(at + 32, at + 288), word(3) - FLASH);
  }
  // The ROM starts a second stage only if its CRC-32/MPEG-2 is right.
  let crc = ~0;
  for (const byte of chip.flash.subarray(0, 252)) {
    crc ^= byte << 24;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  }
  if (crc !== chip.flashView.getInt32(252, true)) throw new Error("bad second stage");
}

/** These are internals of rp2040js 1.4.3, so its version is pinned. */
function mendEmulator() {
  // Its PIO runs from a timer of the computer's. Here it runs when a pin changes or a count is wanted.
  const pio = chip.pio[0];
  const read = pio.readUint32.bind(pio);
  pio.run = () => {};
  pio.settle = () => {
    for (let step = 0; step < 20; step++) pio.machines.forEach((it) => it.enabled && it.step());
  };
  pio.readUint32 = (offset) => {
    if (pio.machines.some((it) => it.enabled && it.rxFIFO.empty)) {
      motors.forEach((motor) => motor.advance());
      pio.settle();
    }
    return read(offset);
  };
  // Its ADC masks the next channel of a round with the field's shift.
  Object.defineProperty(chip.adc, "activeChannel", {
    get: () => (chip.adc.cs >> 12) & 7,
    set(channel) {
      chip.adc.cs = (chip.adc.cs & ~0x7000) | (channel << 12);
    },
  });
  // Its USB host misses the first buffer that the HAL arms.
  usb.onDeviceConnected = () => (usb.pendingReadSize ??= 64);
}

function boot() {
  const scratch = chip?.peripherals[0x40058].scratchData;
  state.earlierNs += chip?.clock.nanos ?? 0;
  state.mustRestart = false;
  chip = new RP2040();
  chip.logger = new ConsoleLogger(LogLevel.Error);
  const watchdog = chip.peripherals[0x40058];
  watchdog.scratchData.set(scratch ?? []);
  watchdog.onWatchdogTrigger = () => ([state.mustRestart, watchdog.alarm.enable] = [true, false]);
  usb = new USBCDC(chip.usbCtrl);
  usb.onSerialData = (bytes) => unlessBlocked(() => writeSync(Number(descriptor), bytes));
  const driven = () => (state.lastDrivenUs = nowUs());
  motors = [0, 5, 12, 17].map((firstPin) => new Motor(chip, firstPin, SUPPLY_V, driven));
  converters = addConverters(chip);
  const convert = chip.adc.onADCRead;
  chip.adc.onADCRead = (channel) => {
    const volts = channel < 2 ? 1.65 + 0.3 * motors[channel].advance() : SUPPLY_V / 11;
    chip.adc.channelValues[channel] = Math.round((4096 * volts) / 3.3);
    convert(channel);
  };
  mendEmulator();
  flashUf2();
  chip.core.VTOR = VECTORS;
  chip.core.reset();
}

function unlessBlocked(transfer) {
  try {
    return transfer();
  } catch (error) {
    if (error.code !== "EAGAIN") throw error;
    return 0;
  }
}

function runMillisecond() {
  const { clock, core } = chip;
  const [bytes, cycleNs] = [Buffer.alloc(64), 1e9 / chip.clkSys];
  while (usb.initialized && usb.txFIFO.itemCount < 256) {
    const count = unlessBlocked(() => readSync(Number(descriptor), bytes));
    if (count === 0) break;
    // A whole packet at once, as a computer sends it.
    bytes.subarray(0, count - 1).forEach((byte) => usb.txFIFO.push(byte));
    usb.sendSerialByte(bytes[count - 1]);
  }
  let busyNs = 0;
  for (const endNs = clock.nanos + 1e6; clock.nanos < endNs && !state.mustRestart; ) {
    // Its WFI ends neither for SysTick, nor for an interrupt that was already pending.
    if (core.waiting && core.checkForInterrupts()) core.waiting = false;
    const ns = core.waiting ? 0 : cycleNs * core.executeInstruction();
    clock.tick(ns || Math.min(clock.nanosToNextAlarm, endNs - clock.nanos) || cycleNs);
    busyNs += ns;
  }
  motors.forEach((motor) => motor.advance());
  state.busiestUs = Math.max(state.busiestUs, Math.round(busyNs / 1000));
  if (state.mustRestart) boot();
}

/** Each also gives the time, unless it says otherwise. */
const commands = {
  now() {},
  "last-driven": () => state.lastDrivenUs,
  busiest() {
    const busiestUs = state.busiestUs;
    state.busiestUs = 0;
    return busiestUs;
  },
  counts: (counts) => void (converters.counts = counts),
  "unplug-converters": () => void (converters.arePresent = false),
  "open-stop": () => chip.gpio[STOP_PIN].setInputValue(true),
  jump(address) {
    [chip.core.PC, chip.core.waiting, chip.core.PM] = [address, false, false];
  },
  hang() {
    const unusedRam = 0x2004_0000;
    chip.writeUint16(unusedRam, 0xe7fe);
    commands.jump(unusedRam);
  },
};

boot();
while (!usb.initialized) runMillisecond();
const input = createInterface({ input: process.stdin });
input.on("close", () => process.exit());
input.on("line", (line) => {
  const [name, value] = line.split(" ");
  console.log(`= ${commands[name](Number(value)) ?? nowUs()}`);
});
for (;;) {
  const beganMs = performance.now();
  runMillisecond();
  const spareMs = 1 / TOP_SPEED - (performance.now() - beganMs);
  await (spareMs > 1 ? setTimeout(spareMs) : setImmediate());
}
