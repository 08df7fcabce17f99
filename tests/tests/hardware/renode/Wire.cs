// Joins a UART to a pseudo-terminal at 1 Mbaud. Renode's own terminal passes on only about a thousand
// bytes a second.
using System;
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using System.Text;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.UART;

namespace Antmicro.Renode.Peripherals.Twinbench
{
    public class Wire : IPeripheral
    {
        public Wire(IMachine machine, IUART uart)
        {
            // The far end stays open, so that one host can follow another.
            var name = new StringBuilder(256);
            if(openpty(out near, out _, name, IntPtr.Zero, IntPtr.Zero) != 0 || fcntl(near, SetFlags, NonBlocking) != 0)
            {
                throw new InvalidOperationException("there is no pseudo-terminal");
            }
            Port = name.ToString();
            this.uart = uart;
            uart.CharReceived += unsent.Enqueue;
            machine.ObtainManagedThread(Carry, 100000 / BytesPerStep).Start();
        }

        public void Reset() { }

        public string Port { get; }

        private void Carry()
        {
            var bytes = new byte[BytesPerStep];
            var length = read(near, bytes, BytesPerStep);
            for(var index = 0; index < length; index++)
            {
                uart.WriteChar(bytes[index]);
            }
            for(length = 0; length < BytesPerStep && unsent.TryDequeue(out bytes[length]); length++) { }
            // What a full port refuses is lost, as on a real line.
            write(near, bytes, length);
        }

        [DllImport("libc")] private static extern int openpty(out int near, out int far, StringBuilder name, IntPtr settings, IntPtr size);
        [DllImport("libc")] private static extern int fcntl(int file, int command, int argument);
        [DllImport("libc")] private static extern nint read(int file, [Out] byte[] bytes, nint length);
        [DllImport("libc")] private static extern nint write(int file, byte[] bytes, nint length);

        private const int BytesPerStep = 50, SetFlags = 4, NonBlocking = 0x800;
        private readonly int near;
        private readonly IUART uart;
        private readonly ConcurrentQueue<byte> unsent = new ConcurrentQueue<byte>();
    }
}
