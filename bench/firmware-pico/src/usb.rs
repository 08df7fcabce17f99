//! A USB serial port, which the main loop serves between ticks.

use cortex_m::peripheral::NVIC;
use heapless::Deque;
use rp2040_hal::pac::{Interrupt, interrupt};
use rp2040_hal::usb::UsbBus;
use twinbench_protocol::board::pico::{USB_ID, USB_PRODUCT};
use twinbench_protocol::{Message, frame};
use usb_device::bus::UsbBusAllocator;
use usb_device::device::{
    StringDescriptors, UsbDevice, UsbDeviceBuilder, UsbDeviceState, UsbVidPid,
};
use usbd_serial::{CdcAcmClass, USB_CLASS_CDC};

use crate::clock::short_us;

const PACKET_BYTES: usize = 64;
/// About 30 ms of samples. A longer queue would only make replies late.
const SEND_BYTES: usize = 2048;
/// What no host has fetched for this long is dropped, so that the next one finds no old replies.
const STALE_US: u32 = 500_000;

pub struct Line<'a> {
    device: UsbDevice<'a, UsbBus>,
    port: CdcAcmClass<'a, UsbBus>,
    outgoing: Deque<u8, SEND_BYTES>,
    sent_us: u32,
    packet: [u8; PACKET_BYTES],
    unread: core::ops::Range<usize>,
}

impl<'a> Line<'a> {
    pub fn new(bus: &'a UsbBusAllocator<UsbBus>) -> Self {
        let port = CdcAcmClass::new(bus, PACKET_BYTES as u16);
        let names = [StringDescriptors::default().product(USB_PRODUCT)];
        let builder = UsbDeviceBuilder::new(bus, UsbVidPid(USB_ID[0], USB_ID[1])).strings(&names);
        let builder = builder.and_then(|it| it.max_packet_size_0(PACKET_BYTES as u8));
        let device = builder.ok().unwrap().device_class(USB_CLASS_CDC).build();
        Self { device, port, outgoing: Deque::new(), sent_us: 0, packet: [0; _], unread: 0..0 }
    }

    /// Answers the host's own requests, and moves a packet each way if it can.
    pub fn exchange(&mut self) {
        self.device.poll(&mut [&mut self.port]);
        if self.device.state() != UsbDeviceState::Configured {
            return self.outgoing.clear();
        }
        if self.unread.is_empty() {
            self.unread = 0..self.port.read_packet(&mut self.packet).unwrap_or(0);
        }
        // A host hands a full packet on only when a shorter one follows.
        let (waiting, _) = self.outgoing.as_slices();
        let packet = &waiting[..waiting.len().min(PACKET_BYTES - 1)];
        match if packet.is_empty() { Ok(0) } else { self.port.write_packet(packet) } {
            Ok(sent) => {
                (0..sent).for_each(|_| _ = self.outgoing.pop_front());
                self.sent_us = short_us();
            }
            Err(_) if short_us().wrapping_sub(self.sent_us) > STALE_US => self.outgoing.clear(),
            Err(_) => {}
        }
    }

    pub fn has_input(&self) -> bool {
        !self.unread.is_empty()
    }

    pub fn receive(&mut self) -> Option<u8> {
        self.unread.next().map(|place| self.packet[place])
    }

    /// Never waits. A frame that does not fit is lost whole, and the host counts the gap.
    pub fn send(&mut self, message: &Message) {
        let is_reply = matches!(message, Message::Reply(_));
        // Samples leave room for a reply.
        let room = SEND_BYTES - self.outgoing.len();
        let room = if is_reply { room } else { room.saturating_sub(frame::MAX_FRAME_BYTES) };
        let mut buffer = [0; frame::MAX_FRAME_BYTES];
        let bytes = frame::encode(message, &mut buffer).ok().filter(|bytes| bytes.len() <= room);
        self.outgoing.extend(bytes.unwrap_or_default());
    }
}

/// Lets the next packet end a sleep.
pub fn wake_on_traffic() {
    NVIC::unpend(Interrupt::USBCTRL_IRQ);
    // SAFETY: no critical section relies on this interrupt being masked.
    unsafe { NVIC::unmask(Interrupt::USBCTRL_IRQ) };
}

/// It only wakes the loop, whose next poll clears its cause.
#[interrupt]
fn USBCTRL_IRQ() {
    NVIC::mask(Interrupt::USBCTRL_IRQ);
}
