//! The text of a file.

use std::borrow::Cow;
use std::path::Path;

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.chars().take_while(|c| *c != char::REPLACEMENT_CHARACTER).filter(|c| *c == '\n').count() + 1;
        return Err(format!("line {line} is not UTF-8 or UTF-16 with a BOM; save the file as UTF-8"));
    }
    Ok(text)
}

pub fn read(path: &Path) -> anyhow::Result<String> {
    Ok(decode(&std::fs::read(path)?).map_err(anyhow::Error::msg)?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_what_editors_and_powershell_write() {
        let little: Vec<u8> = "\u{FEFF}a: é".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "\u{FEFF}a: é".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little[..], &big, "\u{FEFF}a: é".as_bytes()] {
            assert_eq!(decode(bytes).unwrap(), "a: é");
        }
        assert!(decode(b"a\nb\xE9").unwrap_err().starts_with("line 2"));
        assert!(decode(&little[2..]).unwrap_err().contains("not UTF-8 or UTF-16 with a BOM"));
    }
}
