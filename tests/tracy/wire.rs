//! As much of Tracy's protocol as Metes uses. The numbers and layouts follow TracyProtocol.hpp and TracyQueue.hpp.

use std::io::{self, Read, Write};
use std::net::TcpStream;

pub const PROTOCOL: u32 = 83;
/// `WelcomeMessage` and `OnDemandPayloadMessage`.
const GREETING_BYTES: usize = 1170 + 16;
const MAX_BLOCK_BYTES: usize = 256 << 10;
/// How far back LZ4 may refer, into earlier blocks too.
const WINDOW_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Text = 1,
    Thread = 2,
    Location = 3,
    Plot = 4,
}

pub enum Record {
    /// Whose zones follow.
    Thread(u64),
    ZoneBegin {
        location: u64,
    },
    ZoneEnd,
    Plot {
        name: u64,
        value: f64,
    },
    Frame,
    GpuContext {
        nanoseconds_per_tick: f32,
    },
    GpuSync {
        ticks: i64,
    },
    GpuBegin {
        query: u64,
        location: u64,
    },
    GpuEnd {
        query: u64,
    },
    GpuTime {
        query: u64,
        ticks_since_last: i64,
    },
    /// Locations are answered in the order that they were asked for.
    Location {
        name: u64,
    },
    Answer {
        query: Query,
        key: u64,
        text: String,
    },
    /// The name of a GPU context, or a message of Tracy's own.
    Label(String),
    /// The program has ended, and stays only to answer queries.
    Farewell,
    Other,
}

pub struct Wire {
    socket: TcpStream,
    window: Vec<u8>,
}

impl Wire {
    pub fn open(mut socket: TcpStream) -> io::Result<Self> {
        socket.write_all(&[&b"TracyPrf"[..], &PROTOCOL.to_le_bytes()].concat())?;
        let mut status = [0];
        socket.read_exact(&mut status)?;
        assert_eq!(status, [1], "protocol {PROTOCOL} was refused");
        socket.read_exact(&mut [0; GREETING_BYTES])?;
        Ok(Self { socket, window: Vec::new() })
    }

    pub fn ask(&mut self, query: Query, key: u64) {
        self.socket.write_all(&[&[query as u8][..], &key.to_le_bytes(), &[0; 4]].concat()).unwrap();
    }

    /// No record spans two blocks.
    pub fn next_block(&mut self) -> Vec<Record> {
        let mut length = [0; 4];
        self.socket.read_exact(&mut length).expect("the program should go on sending");
        let mut packed = vec![0; u32::from_le_bytes(length) as usize];
        self.socket.read_exact(&mut packed).unwrap();
        let block = lz4_flex::block::decompress_with_dict(&packed, MAX_BLOCK_BYTES, &self.window).unwrap();
        self.window.extend(&block);
        self.window.drain(..self.window.len().saturating_sub(WINDOW_BYTES));
        let mut rest = Fields(&block);
        std::iter::from_fn(|| (!rest.0.is_empty()).then(|| rest.record())).collect()
    }
}

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn record(&mut self) -> Record {
        // Each arm gives how many bytes are left of its record.
        let (record, unread) = match self.number(1) {
            kind @ 19..=21 => (Record::ZoneBegin { location: self.skip(8 >> (kind - 19)).number(8) }, 0),
            kind @ 25..=27 => (Record::ZoneEnd, 8 >> (kind - 25)),
            50 => (Record::GpuBegin { query: self.skip(12).number(2), location: self.skip(1).number(8) }, 0),
            54 => (Record::GpuEnd { query: self.skip(12).number(2) }, 1),
            57 => (Record::Plot { name: self.number(8), value: f64::from_bits(self.skip(8).number(8)) }, 0),
            60 => (Record::GpuTime { ticks_since_last: self.number(8) as i64, query: self.number(2) }, 1),
            73 => (Record::Farewell, 0),
            75 => (Record::Thread(self.number(4)), 0),
            77 => (Record::GpuSync { ticks: self.number(8) as i64 }, 9),
            83 => (Record::Frame, 16),
            87 => (Record::Location { name: self.number(8) }, 23),
            95 => (Record::GpuContext { nanoseconds_per_tick: f32::from_bits(self.skip(20).number(4) as u32) }, 3),
            114 => (Record::Label(self.text(1)), 0),
            kind @ 119..=121 => {
                let query = [Query::Text, Query::Thread, Query::Plot][kind as usize - 119];
                (Record::Answer { query, key: self.number(8), text: self.text(2) }, 0)
            }
            2 => (Record::Other, 9),    // Message
            61 => (Record::Other, 1),   // GpuContextName
            74 => (Record::Other, 0),   // KeepAlive
            97 => (Record::Other, 12),  // SysTimeReport
            98 => (Record::Other, 24),  // SysPowerReport
            111 => (Record::Other, 16), // CpuTopology
            kind => panic!("a record of the unknown kind {kind}"),
        };
        self.skip(unread);
        record
    }

    fn skip(&mut self, bytes: usize) -> &mut Self {
        self.0 = &self.0[bytes..];
        self
    }

    fn number(&mut self, bytes: usize) -> u64 {
        self.0.split_off(..bytes).unwrap().iter().rfold(0, |high, &low| high << 8 | u64::from(low))
    }

    fn text(&mut self, bytes_of_length: usize) -> String {
        let length = self.number(bytes_of_length) as usize;
        String::from_utf8_lossy(self.0.split_off(..length).unwrap()).into_owned()
    }
}
