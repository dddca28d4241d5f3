//! Damaged JSON objects, against serde_json's own reading.

use serde::de::IgnoredAny;
use serde_json::Value as Theirs;

use super::fields::{EVERYTHING, FieldSet};
use super::json::parse;
use super::value::Value;
use crate::fuzz::{self, JSON_TOKENS, Target};

fn agrees(ours: &Value, theirs: &Theirs, fields: &FieldSet) -> bool {
    match (ours, theirs) {
        (Value::List(ours), Theirs::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| agrees(ours, theirs, fields))
        }
        (Value::Map(ours), Theirs::Object(theirs)) => {
            // Of a key that is given twice, serde_json keeps the last.
            let last = |key: &str| ours.iter().rfind(|(name, _)| name == key);
            ours.iter().all(|(key, value)| {
                theirs.contains_key(key.as_str()) && fields.child(key).is_some() && !value.is_null()
            }) && theirs.iter().filter(|(_, value)| !value.is_null()).all(|(key, theirs)| {
                fields.child(key).is_none_or(|fields| last(key).is_some_and(|(_, ours)| agrees(ours, theirs, fields)))
            })
        }
        (Value::Float(ours), Theirs::Number(theirs)) => !theirs.is_i64() && theirs.as_f64() == Some(*ours),
        _ => serde_json::to_value(ours).unwrap() == *theirs,
    }
}

#[test]
fn json_objects() {
    let check = |json: &[u8], _: &mut _| {
        let mut some = FieldSet::default();
        some.add_dotted(&["metadata.name", "status.conditions.type", "n"]);
        some.add_shape(["spec"]);
        let theirs = serde_json::from_slice::<Theirs>(json);
        for fields in [&EVERYTHING, &some] {
            match (parse(json, fields), &theirs) {
                (Ok(ours), Ok(theirs)) => assert!(agrees(&ours, theirs, fields), "{ours}"),
                (Err(error), Ok(_)) => panic!("{error}"),
                // A field that is skipped needs only the right syntax.
                (Ok(_), Err(_)) => assert!(serde_json::from_slice::<IgnoredAny>(json).is_ok()),
                (Err(_), Err(_)) => {}
            }
        }
        theirs.is_ok()
    };
    let seeds = fuzz::seeds(&[
        r#"{"metadata":{"name":"a\u00e9\n","managedFields":[{"fieldsV1":{"f:a":{}}}]},"spec":{"a":[[1],null]},"gone":null}"#,
        r#"{"status":{"conditions":[{"type":"A","status":true},{}]},"n":[0,-1,1.5e3,9223372036854775808]}"#,
    ]);
    Target { name: "JSON objects", seeds, tokens: JSON_TOKENS.into(), check }.run();
}
