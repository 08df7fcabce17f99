//! Feeds the frame decoder anything. Run it with `cargo fuzz run --sanitizer none frame_decoder`.
#![no_main]

use serde::Serialize;
use serde::de::DeserializeOwned;
use twinbench_protocol::frame::{self, Decoder, MAX_FRAME_BYTES};
use twinbench_protocol::{Command, Message, Request};

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Raw bytes hardly ever pass the CRC, so they are also tried as the payload of a sound frame.
    let mut body = [&[frame::VERSION], bytes].concat();
    body.extend(CRC.checksum(&body).to_le_bytes());
    let sealed = [cobs::encode_vec(&body), vec![0]].concat();
    for stream in [bytes, &sealed] {
        feed::<Request>(stream);
        feed::<Message>(stream);
    }
});

fn feed<T: Serialize + DeserializeOwned>(stream: &[u8]) {
    let mut decoder = Decoder::new();
    for message in stream.iter().filter_map(|byte| decoder.push::<T>(*byte)?.ok()) {
        // Frames are compared, since a message may hold a NaN.
        let Some(first) = encode(&message) else { continue };
        let again = decode::<T>(&mut Decoder::new(), &first).expect("its own frame decodes");
        assert_eq!(encode(&again), Some(first));
    }
    let next = Request { sequence: 1, command: Command::Stop };
    assert_eq!(decode(&mut decoder, &encode(&next).unwrap()), Some(next), "it recovers");
}

fn encode(message: &impl Serialize) -> Option<Vec<u8>> {
    frame::encode(message, &mut [0; MAX_FRAME_BYTES]).ok().map(<[u8]>::to_vec)
}

fn decode<T: DeserializeOwned>(decoder: &mut Decoder, bytes: &[u8]) -> Option<T> {
    bytes.iter().filter_map(|byte| decoder.push(*byte)).last()?.ok()
}
