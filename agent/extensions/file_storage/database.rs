//! The queue file's format, and the reads and writes on it. docs/exporters.md describes the format.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, params};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::time::Time;
use crate::pipeline::storage::{Batch, Usage};
use crate::pipeline::telemetry::Signal;

/// One exporter's figures, by signal.
#[derive(Default)]
pub struct Tally {
    pub usage: [Usage; 3],
    pub lost: [u64; 3],
}

/// The file's `user_version`.
const VERSION: u32 = 1;
const PAGE_BYTES: u64 = 4096;
/// An emptied file is vacuumed once it has more free pages than this.
const SPARE_PAGES: i64 = 256;

const SCHEMA: &str = "
    CREATE TABLE batches (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        exporter TEXT NOT NULL,
        signal TEXT NOT NULL,
        items INTEGER NOT NULL,
        queued_at INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        body BLOB NOT NULL
    );
    CREATE INDEX batches_by_queue ON batches (exporter, signal, id);";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another process has locked it")]
    Locked,
    #[error("it has format version {0}, from a newer kubevitals, and is left as it is (this one knows {VERSION})")]
    Newer(u32),
    #[error("{0}")]
    Damaged(String),
    #[error("the disk is full, or the file has reached `max_size`")]
    Full,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            // The SQL is fixed, so a schema, constraint or type error means that the file is damaged.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            | Some(ErrorCode::ConstraintViolation)
            | None => Self::Damaged(error.to_string()),
            Some(_) => Self::Sqlite(error),
        }
    }
}

/// Checks a file's format and version from its first 100 bytes, the SQLite header.
pub fn check_header(header: &[u8]) -> Result<(), Error> {
    if header.is_empty() {
        return Ok(());
    }
    let version = header.get(60..).and_then(<[u8]>::first_chunk).filter(|_| header.starts_with(b"SQLite format 3\0"));
    match version.map(|bytes| u32::from_be_bytes(*bytes)) {
        None => Err(Error::Damaged("it is not an SQLite file".to_owned())),
        Some(version) if version > VERSION => Err(Error::Newer(version)),
        Some(_) => Ok(()),
    }
}

/// The batches of one exporter and signal.
#[derive(Default)]
struct Lane {
    usage: Usage,
    /// Rows up to this id count as removed, even if deleting them has failed.
    done: i64,
    /// The rows that were last read, and whether each was intact.
    read: VecDeque<(i64, Usage, bool)>,
    /// Damaged rows up to this id have already been added to `lost`.
    counted: i64,
    lost: u64,
}

pub struct Database {
    connection: Connection,
    lanes: BTreeMap<String, [Lane; 3]>,
}

fn unsigned(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(column)?.try_into().unwrap_or(0))
}

fn lane<'l>(lanes: &'l mut BTreeMap<String, [Lane; 3]>, exporter: &str, signal: Signal) -> &'l mut Lane {
    &mut lanes.entry(exporter.to_owned()).or_default()[signal as usize]
}

/// Covers `items` and `queued_at` as well as the body.
fn checksum(batch: &Batch) -> i64 {
    (xxh3_64(&batch.body) ^ batch.items ^ batch.queued_at.nanos()).cast_signed()
}

impl Database {
    pub fn open(path: &Path, max_size: u64, fsync: bool) -> Result<Self, Error> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        // Closing a file that proves to be damaged or newer must not change it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // In exclusive mode the write-ahead log needs no shared memory, which network file systems lack.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -256")?;
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            // Create the schema before WAL mode is on, so that `check_header` finds the version in the main file.
            0 => connection.execute_batch(&format!(
                "PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL;
                 BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"
            ))?,
            VERSION => {}
            newer => return Err(Error::Newer(newer)),
        }
        let synchronous = if fsync { "FULL" } else { "NORMAL" };
        let max_pages = max_size / PAGE_BYTES + 16;
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = {synchronous}; PRAGMA temp_store = MEMORY;
             PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 2097152;
             PRAGMA cell_size_check = ON; PRAGMA max_page_count = {max_pages}"
        ))?;
        let lanes = Self::survey(&connection)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(Self { connection, lanes })
    }

    fn survey(connection: &Connection) -> Result<BTreeMap<String, [Lane; 3]>, Error> {
        let mut lanes = BTreeMap::new();
        let mut statement = connection.prepare("SELECT exporter, signal, items, length(body) FROM batches")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (exporter, name): (String, String) = (row.get(0)?, row.get(1)?);
            let signal = Signal::ALL.into_iter().find(|signal| signal.name() == name);
            let signal = signal.ok_or_else(|| Error::Damaged("a batch has an unknown signal".to_owned()))?;
            let usage =
                Usage { batches: 1, items: unsigned(row, 2)?, bytes: unsigned(row, 3)? + Usage::BATCH_OVERHEAD };
            let lane = lane(&mut lanes, &exporter, signal);
            lane.usage = lane.usage.plus(usage);
        }
        Ok(lanes)
    }

    pub fn append(&mut self, exporter: &str, batches: &[Batch]) -> Result<(), Error> {
        let transaction = self.connection.transaction()?;
        for batch in batches {
            let (items, queued_at) = (batch.items.cast_signed(), batch.queued_at.nanos().cast_signed());
            transaction.prepare_cached("INSERT INTO batches VALUES (NULL, ?, ?, ?, ?, ?, ?)")?.execute(params![
                exporter,
                batch.signal.name(),
                items,
                queued_at,
                checksum(batch),
                &batch.body[..]
            ])?;
        }
        transaction.commit()?;
        for batch in batches {
            let lane = lane(&mut self.lanes, exporter, batch.signal);
            lane.usage = lane.usage.plus(Usage::of(batch));
        }
        Ok(())
    }

    /// The oldest batches that fit in `max_bytes`. Skips damaged ones, and counts their items as lost.
    pub fn oldest(&mut self, exporter: &str, signal: Signal, max_bytes: usize) -> Result<Vec<Batch>, Error> {
        let lane = lane(&mut self.lanes, exporter, signal);
        let mut statement = self.connection.prepare_cached(
            "SELECT id, items, queued_at, checksum, body FROM batches
             WHERE exporter = ? AND signal = ? AND id > ? ORDER BY id",
        )?;
        let mut rows = statement.query(params![exporter, signal.name(), lane.done])?;
        let (mut batches, mut bytes) = (Vec::new(), 0);
        lane.read = VecDeque::new();
        while let Some(row) = rows.next()? {
            let (id, body): (i64, Vec<u8>) = (row.get(0)?, row.get(4)?);
            if !batches.is_empty() && bytes + body.len() > max_bytes {
                break;
            }
            let queued_at = Time::from_nanos(unsigned(row, 2)?);
            let batch = Batch { signal, items: unsigned(row, 1)?, queued_at, body: body.into() };
            let is_intact = checksum(&batch) == row.get::<_, i64>(3)?;
            lane.read.push_back((id, Usage::of(&batch), is_intact));
            if is_intact {
                bytes += batch.body.len();
                batches.push(batch);
            } else if id > lane.counted {
                (lane.counted, lane.lost) = (id, lane.lost.saturating_add(batch.items));
            }
        }
        if lane.read.is_empty() && lane.usage.batches > 0 {
            return Err(Error::Damaged("batches are missing from its index".to_owned()));
        }
        drop(rows);
        drop(statement);
        if batches.is_empty() {
            self.remove(exporter, signal, 0)?;
        }
        Ok(batches)
    }

    /// Removes the first `count` intact batches of those last read, and the damaged ones beside them.
    pub fn remove(&mut self, exporter: &str, signal: Signal, mut count: usize) -> Result<(), Error> {
        let lane = lane(&mut self.lanes, exporter, signal);
        while let Some((id, usage, is_intact)) = lane.read.pop_front_if(|(_, _, is_intact)| count > 0 || !*is_intact) {
            count -= usize::from(is_intact);
            (lane.done, lane.usage) = (id, lane.usage.minus(usage));
        }
        self.connection
            .prepare_cached("DELETE FROM batches WHERE exporter = ? AND signal = ? AND id <= ?")?
            .execute(params![exporter, signal.name(), lane.done])?;
        if self.lanes.values().flatten().all(|lane| lane.usage.batches == 0)
            && self.connection.pragma_query_value(None, "freelist_count", |row| row.get::<_, i64>(0))? > SPARE_PAGES
        {
            // Run as a query and read to the end: `incremental_vacuum` frees one page per row that it returns.
            self.connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
            self.connection.pragma_query(None, "wal_checkpoint", |_| Ok(()))?;
        }
        Ok(())
    }

    pub fn tally(&mut self, exporter: &str) -> Tally {
        let Some(lanes) = self.lanes.get_mut(exporter) else { return Tally::default() };
        let usage = lanes.each_ref().map(|lane| lane.usage);
        Tally { usage, lost: lanes.each_mut().map(|lane| std::mem::take(&mut lane.lost)) }
    }

    pub fn items_by_exporter(&self) -> Vec<(String, u64)> {
        let items = |lanes: &[Lane; 3]| lanes.iter().map(|lane| lane.usage.items).fold(0, u64::saturating_add);
        self.lanes.iter().map(|(exporter, lanes)| (exporter.clone(), items(lanes))).collect()
    }

    /// Closes the file without writing to it, and returns the items that it held.
    pub fn abandon(self) -> Vec<(String, [u64; 3])> {
        let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        self.lanes.into_iter().map(|(exporter, lanes)| (exporter, lanes.map(|lane| lane.usage.items))).collect()
    }
}
