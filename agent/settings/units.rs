//! Durations and sizes, as configs write them.

use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// A duration in Go's syntax, such as `1m30s`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct GoDuration(pub Duration);

/// Far beyond any real setting, and far below what overflows a clock.
const MAX_DURATION: Duration = Duration::from_secs(100 * 365 * 86_400);

impl GoDuration {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for GoDuration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a duration; write it with a unit, as in 500ms, 15s, 5m or 1h30m");
        let mut rest = if text == "0" { "0s" } else { text.trim() };
        let mut nanos = 0.0;
        loop {
            let (number, tail) = split_number(rest).ok_or_else(invalid)?;
            let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            nanos += number
                * match unit {
                    "ns" => 1.0,
                    "us" | "µs" | "μs" => 1e3,
                    "ms" => 1e6,
                    "s" => 1e9,
                    "m" => 60e9,
                    "h" => 3600e9,
                    _ => return Err(invalid()),
                };
            rest = tail;
            if rest.is_empty() {
                return Ok(Self(Duration::from_nanos(nanos.round() as u64).min(MAX_DURATION)));
            }
        }
    }
}

impl TryFrom<String> for GoDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Rounded for people: `250ms`, `3.2s`, `5m10s`, `2h5m`.
impl std::fmt::Display for GoDuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let seconds = self.0.as_secs();
        match seconds {
            0 => write!(f, "{}ms", self.0.as_millis()),
            1..60 => write!(f, "{}s", (self.0.as_secs_f64() * 10.0).round() / 10.0),
            60..3600 if seconds.is_multiple_of(60) => write!(f, "{}m", seconds / 60),
            60..3600 => write!(f, "{}m{}s", seconds / 60, seconds % 60),
            _ => write!(f, "{}h{}m", seconds / 3600, seconds / 60 % 60),
        }
    }
}

/// How often something repeats: a duration of at least 10 ms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "GoDuration")]
#[schemars(with = "String")]
pub struct Interval(pub Duration);

impl Interval {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl Default for Interval {
    fn default() -> Self {
        Self::seconds(15)
    }
}

impl TryFrom<GoDuration> for Interval {
    type Error = &'static str;

    fn try_from(GoDuration(duration): GoDuration) -> Result<Self, Self::Error> {
        if duration < Duration::from_millis(10) { Err("must be at least 10ms") } else { Ok(Self(duration)) }
    }
}

/// A number of bytes, bare or with a unit such as `MiB`, `Mi` or `MB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("type" = ["string", "integer"]))]
pub struct ByteSize(pub usize);

impl ByteSize {
    pub const fn mebibytes(count: usize) -> Self {
        Self(count << 20)
    }
}

impl TryFrom<String> for ByteSize {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // The crate takes a fraction only with a unit.
        let size = format!("{}B", text.trim().trim_end_matches('B')).parse::<bytesize::ByteSize>();
        let size = size.map_err(|_| format!("`{text}` is not a size such as 4096, 512KiB or 64MiB"))?;
        Ok(Self(size.as_u64().try_into().unwrap_or(usize::MAX)))
    }
}

fn split_number(text: &str) -> Option<(f64, &str)> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        assert_eq!("1h30m".parse(), Ok(GoDuration::seconds(5400)));
        assert_eq!("1.5s".parse(), Ok(GoDuration(Duration::from_millis(1500))));
        assert_eq!("0".parse(), Ok(GoDuration::seconds(0)));
        for bad in ["", "15", "-1s", "1d", "s", "1s 2s"] {
            assert!(bad.parse::<GoDuration>().is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes() {
        let size = |text: &str| ByteSize::try_from(text.to_owned()).ok().map(|size| size.0);
        assert_eq!([size("12"), size("1KiB"), size("2 MB"), size("1x")], [Some(12), Some(1024), Some(2_000_000), None]);
        for (text, bytes) in [("1.5Ki", 1536), (".5k", 500), (" 1 G ", 1_000_000_000), ("7B", 7), ("1024.0", 1024)] {
            assert_eq!(size(text), Some(bytes), "{text}");
        }
        assert_eq!([size(""), size("-1"), size("1éééé")], [None; 3]);
    }
}
