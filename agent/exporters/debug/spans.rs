//! Spans, each indented under its parent.

use hashbrown::{HashMap, HashSet};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, Span};

use super::text::pairs;
use crate::model::attributes::hex;
use crate::model::display::table;
use crate::model::time::Time;
use crate::settings::units::GoDuration;

/// Deeper spans are not indented further, so that a long chain's output stays linear in size.
const MAX_INDENT: usize = 16;

pub fn render(resource: &ResourceSpans, detailed: bool) -> String {
    let mut spans: Vec<&Span> = resource.scope_spans.iter().flat_map(|scope| &scope.spans).collect();
    spans.sort_by_key(|span| span.start_time_unix_nano);
    let ids: HashSet<_> = spans.iter().map(|span| (&span.trace_id, &span.span_id)).collect();
    let mut children: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, span) in spans.iter().enumerate() {
        children.entry((&span.trace_id, &span.parent_span_id)).or_default().push(index);
    }
    let is_root = |index: &usize| !ids.contains(&(&spans[*index].trace_id, &spans[*index].parent_span_id));

    let (mut rows, mut shown) = (Vec::new(), HashSet::new());
    // The second pass finds spans whose parents form a cycle.
    for root in (0..spans.len()).filter(is_root).chain(0..spans.len()) {
        let mut stack = vec![(root, 1, None)];
        while let Some((index, depth, parent)) = stack.pop() {
            if shown.insert(index) {
                let span = spans[index];
                add_rows(&mut rows, span, parent, &"  ".repeat(depth.min(MAX_INDENT)), detailed);
                let below = children.remove(&(&span.trace_id, &span.span_id)).unwrap_or_default();
                stack.extend(below.into_iter().rev().map(|child| (child, depth + 1, Some(span))));
            }
        }
    }
    table(&rows)
}

fn add_rows(rows: &mut Vec<Vec<String>>, span: &Span, parent: Option<&Span>, indent: &str, detailed: bool) {
    let start = Time::from_nanos(span.start_time_unix_nano);
    let since_start = |nanos| GoDuration(Time::from_nanos(nanos).since(start));
    let mut notes = Vec::new();
    if let Some(status) = span.status.as_ref().filter(|status| status.code() == StatusCode::Error) {
        notes.push(format!("ERROR {}", status.message));
    }
    if detailed {
        let (trace, id) = (hex(&span.trace_id), hex(&span.span_id));
        notes.push(format!("start={start} trace={trace} span={id} parent={}", hex(&span.parent_span_id)));
    }
    let inherited = parent.filter(|_| !detailed).map_or(&[][..], |parent| &parent.attributes);
    // Bounded, since this compares each attribute with each of the parent's.
    let is_new = |attribute: &&_| !inherited.iter().take(64).any(|other| other == *attribute);
    notes.push(pairs(&span.attributes.iter().filter(is_new).cloned().collect::<Vec<_>>(), detailed));
    let duration = since_start(span.end_time_unix_nano).to_string();
    rows.push(vec![format!("{indent}{}", span.name), duration, notes.join("  ")]);
    for event in span.events.iter().filter(|_| detailed) {
        let offset = format!("+{}", since_start(event.time_unix_nano));
        rows.push(vec![format!("{indent}  * {}", event.name), offset, pairs(&event.attributes, true)]);
    }
}
