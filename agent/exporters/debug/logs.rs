//! Log records, one to a line.

use opentelemetry_proto::tonic::logs::v1::{LogRecord, ResourceLogs};

use super::text::{clock, pairs};
use crate::model::attributes::display;
use crate::model::display::table;
use crate::model::time::Time;

pub fn render(resource: &ResourceLogs, detailed: bool) -> String {
    let row = |record: &LogRecord| {
        let nanos = if record.time_unix_nano == 0 { record.observed_time_unix_nano } else { record.time_unix_nano };
        let time = if detailed { Time::from_nanos(nanos).to_string() } else { clock(Time::from_nanos(nanos)) };
        let body = record.body.as_ref().map(display).unwrap_or_default();
        let event = if detailed || body.is_empty() { record.event_name.as_str() } else { "" };
        // An event's body says in words what its attributes hold.
        let is_told = !detailed && !body.is_empty() && !record.event_name.is_empty();
        let attributes = if is_told { String::new() } else { pairs(&record.attributes, detailed) };
        let parts: Vec<&str> = [&*body, event, &attributes].into_iter().filter(|part| !part.is_empty()).collect();
        vec![format!("  {time}"), record.severity_text.clone(), parts.join("  ")]
    };
    table(&resource.scope_logs.iter().flat_map(|scope| &scope.log_records).map(row).collect::<Vec<_>>())
}
