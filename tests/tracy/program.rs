//! A running `metes`, and its sockets as /proc shows them.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use crate::PATIENCE;
use crate::capture::Capture;
use crate::wire::Wire;

const LISTENING: &str = "0A";

/// It is ended even if the test fails.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Program {
    pub process: Process,
    port: u16,
}

impl Program {
    /// Returns once the port is the program's own.
    pub fn start(arguments: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let mut command = Command::new(env!("CARGO_BIN_EXE_metes"));
        command.args(arguments.split(' ')).env("TRACY_PORT", port.to_string());
        let (mut program, start) =
            (Self { process: Process(prepare(&mut command).spawn().unwrap()), port }, Instant::now());
        while program.listeners().is_empty() {
            program.pause(start);
        }
        program
    }

    pub fn connect(&mut self) -> Capture {
        let start = Instant::now();
        loop {
            let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
            socket.set_read_timeout(Some(PATIENCE)).unwrap();
            // Tracy hangs up on a viewer that is two seconds late with its handshake, as a starved one may be.
            match Wire::open(socket) {
                Ok(wire) => return Capture::new(wire),
                Err(_) => self.pause(start),
            }
        }
    }

    pub fn assert_only_on_loopback(&self) {
        let loopback = u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets());
        assert_eq!(self.listeners(), [format!("{loopback:08X}:{:04X}", self.port)]);
        assert_eq!(self.sockets("udp"), []);
    }

    fn pause(&mut self, start: Instant) {
        assert_eq!(self.process.0.try_wait().unwrap(), None, "metes has ended");
        assert!(start.elapsed() < PATIENCE, "metes never took a viewer");
        thread::sleep(Duration::from_millis(20));
    }

    fn listeners(&self) -> Vec<String> {
        self.sockets("tcp").into_iter().filter(|(_, state)| state == LISTENING).map(|(address, _)| address).collect()
    }

    /// The local address and the state of each, on IPv4 and IPv6.
    fn sockets(&self, protocol: &str) -> Vec<(String, String)> {
        let folder = format!("/proc/{}", self.process.0.id());
        let files = fs::read_dir(format!("{folder}/fd")).unwrap().flatten();
        let files: Vec<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
        let table = |version| fs::read_to_string(format!("{folder}/net/{protocol}{version}"));
        // A kernel without IPv6 has no table for it.
        let rows = table("").expect("the table of a running process") + &table("6").unwrap_or_default();
        let rows = rows.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        let own = rows.filter(|row| files.contains(&format!("socket:[{}]", row[9]).into()));
        let mut own: Vec<_> = own.map(|row| (row[1].to_owned(), row[3].to_owned())).collect();
        // A table that changes as it is read may repeat a row.
        own.sort();
        own.dedup();
        own
    }
}
