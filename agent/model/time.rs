//! Points in time.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Datelike, SecondsFormat, Timelike, Utc};
use compact_str::CompactString;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Nanoseconds since the Unix epoch. Arithmetic saturates, since timestamps are untrusted input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    pub fn now() -> Self {
        Self::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    pub const fn from_seconds(seconds: u32) -> Self {
        Self(seconds as u64 * NANOS_PER_SECOND)
    }

    /// RFC 3339. Controllers write the epoch or Go's zero time for "never", so those are `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let nanos = DateTime::parse_from_rfc3339(text).ok()?.timestamp_nanos_opt()?;
        u64::try_from(nanos).ok().filter(|nanos| *nanos > 0).map(Self)
    }

    pub fn nanos(self) -> u64 {
        self.0
    }

    /// Whole seconds, as a `u32` to keep per-object state small.
    pub fn seconds(self) -> u32 {
        u32::try_from(self.0 / NANOS_PER_SECOND).unwrap_or(u32::MAX)
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    /// As the API server writes it: `2026-01-31T12:00:00Z`.
    pub fn to_api_text(self) -> CompactString {
        let time = self.utc().naive_utc();
        let mut text = *b"0000-00-00T00:00:00Z";
        let year = time.year().unsigned_abs();
        let pairs = [
            (0, year / 100),
            (2, year % 100),
            (5, time.month()),
            (8, time.day()),
            (11, time.hour()),
            (14, time.minute()),
            (17, time.second()),
        ];
        for (position, number) in pairs {
            text[position] += (number / 10) as u8;
            text[position + 1] += (number % 10) as u8;
        }
        CompactString::from_utf8(text).unwrap_or_default()
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(i64::try_from(self.0).unwrap_or(i64::MAX))
    }
}

fn saturating_nanos(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, duration: Duration) -> Time {
        Time(self.0.saturating_add(saturating_nanos(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    fn sub(self, duration: Duration) -> Time {
        Time(self.0.saturating_sub(saturating_nanos(duration)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}
