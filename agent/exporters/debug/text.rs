//! Times and attributes, as every signal shows them.

use opentelemetry_proto::tonic::common::v1::KeyValue;

use crate::model::attributes::value_of;
use crate::model::time::Time;

pub fn clock(time: Time) -> String {
    time.utc().format("%H:%M:%SZ").to_string()
}

/// `key=value` for each attribute. Unless `all` are wanted, empty ones and UIDs are left out.
pub fn pairs(attributes: &[KeyValue], all: bool) -> String {
    let pair = |attribute: &KeyValue| {
        let (key, value) = (&attribute.key, value_of(attribute));
        let quote = if value.contains(' ') { "\"" } else { "" };
        (all || !(value.is_empty() || key.ends_with(".uid"))).then(|| format!("{key}={quote}{value}{quote}"))
    };
    attributes.iter().filter_map(pair).collect::<Vec<_>>().join(" ")
}
