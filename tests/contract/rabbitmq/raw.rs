//! Messages that lapin can neither write nor read, handled in bare AMQP frames.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{BULK, Host, delivery_limit, names, renewals};
use crate::support::{PATIENCE, letters, wait_until};

struct Raw(TcpStream);

fn short(text: &[u8]) -> Vec<u8> {
    [&[text.len() as u8], text].concat()
}

impl Raw {
    fn open(host: &Host) -> Self {
        let url = url::Url::parse(&host.url("guest")).unwrap();
        let mut raw = Self(TcpStream::connect(&*url.socket_addrs(|| None).unwrap()).unwrap());
        raw.0.set_read_timeout(Some(PATIENCE)).unwrap();
        raw.0.write_all(b"AMQP\0\0\x09\x01").unwrap();
        raw.receive();
        let login = b"\0\x0a\0\x0b\0\0\0\0\x05PLAIN\0\0\0\x0c\0guest\0guest\x05en_US";
        raw.send(1, 0, &[login]);
        let tune = raw.receive();
        raw.send(1, 0, &[&[0, 10, 0, 31], &tune[4..]]);
        raw.send(
            1,
            0,
            &[&[0, 10, 0, 40], &short(host.name.as_bytes()), &[0, 0]],
        );
        raw.receive();
        raw.send(1, 1, &[&[0, 20, 0, 10, 0]]);
        raw.receive();
        raw
    }

    fn send(&mut self, kind: u8, channel: u8, parts: &[&[u8]]) {
        let payload = parts.concat();
        let size = (payload.len() as u32).to_be_bytes();
        let frame = [&[kind, 0, channel], &size[..], &payload, &[0xce]].concat();
        self.0.write_all(&frame).unwrap();
    }

    fn receive(&mut self) -> Vec<u8> {
        let mut head = [0; 7];
        self.0.read_exact(&mut head).unwrap();
        let mut payload = vec![0; u32::from_be_bytes(head[3..].try_into().unwrap()) as usize + 1];
        self.0.read_exact(&mut payload).unwrap();
        payload.pop();
        payload
    }
}

#[test]
fn an_id_and_a_header_name_that_are_not_utf8_survive_looks_and_a_replay() {
    let (id, header) = (
        short(b"id-\xff\xfe"),
        [&short(b"name-\xff")[..], b"t\x01"].concat(),
    );
    let (host, others) = (Host::new(), letters("a", 4, &["TIMEOUT"]));
    host.queue("dead", "quorum", &delivery_limit(2));
    host.queue("orders", "classic", &[]);
    host.bind(("all", "fanout"), "dead", "");
    let mut raw = Raw::open(&host);
    raw.send(
        1,
        1,
        &[
            &[0, 60, 0, 40, 0, 0],
            &short(b"all"),
            &short(b"key-\xff"),
            &[0],
        ],
    );
    let (empty_body, flags) = ([0, 60, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [0x20, 0x80]);
    let size = (header.len() as u32).to_be_bytes();
    raw.send(2, 1, &[&empty_body, &flags, &size, &header, &id]);
    wait_until("it is in the queue", || host.depth("dead") == 1);
    host.publish("", "dead", &others);

    let sandbox = host.sandbox();
    for _ in 0..4 {
        assert_eq!(
            sandbox
                .dlq("inspect dead --format jsonl")
                .ok()
                .jsonl()
                .len(),
            5
        );
    }
    assert!(renewals(&sandbox) > 0);
    sandbox.dlq(&format!("replay dead --to orders {BULK}")).ok();

    raw.send(1, 1, &[&[0, 60, 0, 70, 0, 0], &short(b"orders"), &[1]]);
    assert_eq!(raw.receive()[..4], [0, 60, 0, 71]);
    let properties = raw.receive();
    assert!(properties.ends_with(&id));
    assert!(memchr::memmem::find(&properties, &header).is_some());
    assert_eq!(host.drain_ids("orders"), names(&others));
}
