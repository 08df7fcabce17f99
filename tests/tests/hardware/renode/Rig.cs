// Four DC motors with their bridges and sensors, for the firmware in Renode. It shares no code with the
// twin. Register offsets and bits are the reference manual's, and a peripheral that is set up wrongly
// does nothing.
using System;
using System.Linq;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;

namespace Antmicro.Renode.Peripherals.Twinbench
{
    public class Rig : IPeripheral
    {
        public Rig(IMachine machine)
        {
            bus = machine.SystemBus;
            machine.ObtainManagedThread(Step, StepsPerSecond).Start();
        }

        // The motors turn on through a reset of the chip.
        public void Reset() { }

        public double ResistanceOhm { get; set; } = 3.0;
        public double TorqueConstant { get; set; } = 0.08;

        public uint NowUs => steps * (1000000 / StepsPerSecond);
        public uint LastDrivenUs { get; private set; }
        public uint DrivenMotors => (uint)Enumerable.Range(0, 4).Count(motor => Duty(motor) > 0);

        // The most instructions that the core ran in any millisecond, and in all, since they were cleared.
        public ulong BusiestMillisecond { get; set; }
        public ulong Instructions { get; set; }
        public ulong Milliseconds { get; set; }

        private void Step()
        {
            steps++;
            for(var index = 0; index < 4; index++)
            {
                var duty = Duty(index);
                if(duty > 0)
                {
                    LastDrivenUs = NowUs;
                }
                var forward = duty > 0 && DrivesHigh(GpioB, 12 + index);
                Advance(motors[index], (forward ? duty : -duty) * SupplyV);
                Count(index);
            }
            Convert();
            MeasureWork();
        }

        private void Advance(Motor motor, double volts)
        {
            const int parts = 10;
            const double dt = 1.0 / StepsPerSecond / parts;
            for(var part = 0; part < parts; part++)
            {
                motor.Amps += dt * (volts - ResistanceOhm * motor.Amps - TorqueConstant * motor.Speed) / InductanceH;
                var free = motor.Speed + dt * (TorqueConstant * motor.Amps - Viscous * motor.Speed) / Inertia;
                // Dry friction takes speed away, and never turns the motor round.
                motor.Speed = Math.Sign(free) * Math.Max(0, Math.Abs(free) - dt * CoulombNm / Inertia);
                motor.Angle += dt * motor.Speed;
            }
        }

        // TIM8's channels, on PC6 to PC9.
        private double Duty(int channel)
        {
            var mode = Bits(Tim8 + 0x18 + 4 * (uint)(channel / 2), 8 * (channel % 2) + 4, 3);
            var running = IsConnected(GpioC, 6 + channel, 3) && Bits(Rcc + 0x44, 1, 1) == 1 && Bits(Tim8, 0, 1) == 1
                && Bits(Tim8 + 0x44, 15, 1) == 1 && Bits(Tim8 + 0x20, 4 * channel, 2) == 1 && mode == 6;
            if(!running)
            {
                return DrivesHigh(GpioC, 6 + channel) ? 1 : 0;
            }
            var period = Read(Tim8 + 0x2C) + (Bits(Tim8, 5, 2) == 0 ? 1.0 : 0.0);
            return Math.Min(1, Read(Tim8 + 0x34 + 4 * (uint)channel) / period);
        }

        private void Count(int index)
        {
            var (timer, bank, line, function) = Encoders[index];
            var motor = motors[index];
            var counts = (long)Math.Floor(motor.Angle / (2 * Math.PI) * CountsPerTurn);
            if(counts != motor.Counts && Bits(timer, 0, 1) == 1 && Bits(timer + 0x08, 0, 3) == 3
                && (Read(timer + 0x18) & 0x303) == 0x101
                && IsConnected(bank, line, function) && IsConnected(bank, line + 1, function))
            {
                var range = Read(timer + 0x2C) + 1L;
                var count = (Read(timer + 0x24) + counts - motor.Counts) % range;
                bus.WriteDoubleWord(timer + 0x24, (uint)((count + range) % range));
            }
            motor.Counts = counts;
        }

        // ADC1 scans on TIM8's update, and stream 0 of DMA2 stores half-words in a ring.
        private void Convert()
        {
            const uint stream = Dma2 + 0x10;
            var length = Bits(Adc + 0x2C, 20, 4) + 1;
            var converting = (Read(Adc + 0x08) & 0x3F000B01) == 0x1E000301 && Bits(Adc + 0x04, 8, 1) == 1
                && Bits(Tim8 + 0x04, 4, 3) == 2 && Bits(Rcc + 0x44, 8, 1) == 1;
            var storing = (Read(stream) & 0x0E007FC1) == 0x2D01 && Read(stream + 0x04) % length == 0
                && Read(stream + 0x08) == Adc + 0x4C && Bits(Rcc + 0x30, 22, 1) == 1;
            for(var place = 0; converting && storing && place < Read(stream + 0x04); place++)
            {
                var channel = Bits(Adc + 0x34, 5 * (place % (int)length), 5);
                // The ripple has one sign at the top of the count, and the other at its bottom.
                var ripple = place / length % 2 == 0 ? RippleV : -RippleV;
                // The internal reference must be on, and be sampled for 10 µs.
                var volts = channel == 17 ? (Bits(Adc + 0x304, 23, 1) == 1 && Bits(Adc + 0x0C, 21, 3) == 7 ? InternalV : 0)
                    : channel == 4 ? SupplyV / Divider + ripple
                    : channel >= 10 && channel < 14 ? ZeroV + VoltsPerAmp * motors[channel - 10].Amps + ripple : 0;
                var code = Math.Round(volts / ReferenceV * 4096 + 2 * (noise.NextDouble() - noise.NextDouble()));
                bus.WriteWord(Read(stream + 0x0C) + 2 * (uint)place, (ushort)Math.Clamp(code, 0, 4095));
            }
        }

        // The window slides by one step, so one position of it holds a whole tick.
        private void MeasureWork()
        {
            var total = bus.GetCPUs().OfType<BaseCPU>().Single().ExecutedInstructions;
            var slot = steps % (uint)executed.Length;
            var done = total >= executed[slot] ? total - executed[slot] : 0;
            executed[slot] = total;
            BusiestMillisecond = Math.Max(BusiestMillisecond, done);
            if(slot == 0)
            {
                Instructions += done;
                Milliseconds++;
            }
        }

        private bool IsConnected(uint bank, int line, uint function) =>
            Bits(bank, 2 * line, 2) == 2 && Bits(bank + 0x20 + 4 * (uint)(line / 8), 4 * (line % 8), 4) == function;

        private bool DrivesHigh(uint bank, int line) => Bits(bank, 2 * line, 2) == 1 && Bits(bank + 0x14, line, 1) == 1;

        private uint Bits(uint address, int first, int width) => Read(address) >> first & (1u << width) - 1;

        private uint Read(uint address) => bus.ReadDoubleWord(address);

        private class Motor
        {
            public double Amps, Speed, Angle;
            public long Counts;
        }

        private const uint StepsPerSecond = 8000;
        private const double InductanceH = 0.004, Inertia = 6e-5, Viscous = 4e-5, CoulombNm = 0.004;
        private const double SupplyV = 23.4, Divider = 11, ZeroV = 1.65, VoltsPerAmp = 0.15, CountsPerTurn = 4000;
        // The regulator is 1.5 % low. board.resc holds the factory's reading of the internal reference.
        private const double ReferenceV = 3.25, InternalV = 1502 * 3.3 / 4096, RippleV = 0.02;
        private const uint Tim8 = 0x40010400, Adc = 0x40012000, Dma2 = 0x40026400, Rcc = 0x40023800;
        private const uint GpioA = 0x40020000, GpioB = 0x40020400, GpioC = 0x40020800;

        // TIM1, TIM3, TIM4 and TIM5: the timer, its pins' bank, pin A's line, and the alternate function.
        private static readonly (uint, uint, int, uint)[] Encoders =
        {
            (0x40010000, GpioA, 8, 1), (0x40000400, GpioB, 4, 2), (0x40000800, GpioB, 6, 2), (0x40000C00, GpioA, 0, 2),
        };

        private uint steps;
        private readonly IBusController bus;
        private readonly Motor[] motors = { new Motor(), new Motor(), new Motor(), new Motor() };
        private readonly ulong[] executed = new ulong[StepsPerSecond / 1000];
        private readonly Random noise = new Random(1);
    }
}
