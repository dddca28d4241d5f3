//! Object UIDs in 16 bytes.

use std::sync::atomic::{AtomicU32, Ordering};

use xxhash_rust::xxh3::xxh3_128;

use super::value::Text;

const DASHES: [usize; 4] = [8, 13, 18, 23];

/// The bytes of a UUID, or a hash of any other UID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid([u8; 16]);

impl Uid {
    pub fn new(text: &str) -> Self {
        Self::from_uuid(text).unwrap_or_else(|| Self(xxh3_128(text.as_bytes()).to_be_bytes()))
    }

    /// Parses only lower-case UUIDs with dashes, so that [`Uid::to_uuid`] gives `text` back.
    pub fn from_uuid(text: &str) -> Option<Self> {
        if text.len() != 36 {
            return None;
        }
        let mut bits = 0u128;
        for (position, byte) in text.bytes().enumerate() {
            match (byte, DASHES.contains(&position)) {
                (b'-', true) => {}
                (b'0'..=b'9', false) => bits = bits << 4 | u128::from(byte - b'0'),
                (b'a'..=b'f', false) => bits = bits << 4 | u128::from(byte - b'a' + 10),
                _ => return None,
            }
        }
        Some(Self(bits.to_be_bytes()))
    }

    pub fn to_uuid(self) -> Text {
        let mut text = format!("{:032x}", u128::from_be_bytes(self.0));
        for position in DASHES {
            text.insert(position, '-');
        }
        text.into()
    }

    pub fn bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

/// An id that is unique within this process.
pub fn unique_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_canonical_uuids_round_trip() {
        let uuid = "00f3a1b2-0000-4c5d-8e9f-0123456789ab";
        assert_eq!(Uid::from_uuid(uuid).unwrap().to_uuid(), uuid);
        assert_eq!(Uid::from_uuid(&uuid.to_uppercase()), None);
        assert_ne!(Uid::new("a"), Uid::new("b"));
    }
}
