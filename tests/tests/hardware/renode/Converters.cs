// The two gauge converters, each reading whatever `Counts` is set to.
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.I2C;

namespace Antmicro.Renode.Peripherals.Twinbench
{
    public class Hx711 : IGPIOReceiver
    {
        public Hx711(IMachine machine)
        {
            machine.ObtainManagedThread(Finish, 80).Start();
        }

        public void Reset() { }

        public int Counts { get; set; }
        public GPIO Data { get; } = new GPIO();

        public void OnGPIO(int number, bool high)
        {
            if(high && !clockHigh)
            {
                pulses++;
                Data.Set(pulses > 24 || (Counts >> (24 - pulses) & 1) == 1);
            }
            clockHigh = high;
        }

        // A conversion ends, unless the chip is powered down or being read.
        private void Finish()
        {
            if(!clockHigh && (pulses <= 1 || pulses >= 25))
            {
                pulses = 0;
                Data.Unset();
            }
        }

        private int pulses;
        private bool clockHigh;
    }

    // It converts at once.
    public class Ads1115 : II2CPeripheral
    {
        public void Reset() { }

        public int Counts { get; set; }

        public void Write(byte[] bytes)
        {
            pointer = bytes.Length > 0 ? bytes[0] & 3 : pointer;
            if(bytes.Length == 3)
            {
                registers[pointer] = bytes[1] << 8 | bytes[2];
            }
            if(bytes.Length == 3 && pointer == 1)
            {
                registers[0] = (registers[1] & Idle) != 0 ? Counts : registers[0];
                registers[1] |= Idle;
            }
        }

        public byte[] Read(int count = 1) => new[] { (byte)(registers[pointer] >> 8), (byte)registers[pointer] };

        public void FinishTransmission() { }

        private const int Idle = 0x8000;
        private readonly int[] registers = { 0, 0x8583, 0x8000, 0x7FFF };
        private int pointer;
    }
}
