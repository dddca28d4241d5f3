//! What a list or watch is cut into, and what does the cutting.

use crate::model::value::{Text, Value};

/// etcd stores nothing over 1.5 MiB unless it is told to.
pub const MAX_OBJECT_BYTES: usize = 16 << 20;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Applied(Value),
    Deleted(Value),
    Bookmark {
        version: Text,
        ends_initial_events: bool,
    },
    /// A `Status` in place of an event.
    Error(Value),
    /// An object that can't be read, with its metadata if that much can be.
    Unreadable {
        cause: &'static str,
        identity: Option<Value>,
    },
    /// The last frame of a page.
    PageEnd {
        version: Text,
        next_page: Text,
    },
}

impl Frame {
    pub(super) fn unreadable(cause: &'static str) -> Self {
        Self::Unreadable { cause, identity: None }
    }

    /// `whole` parses an event that is not an object of the watched kind.
    pub(super) fn of_event(event_type: &str, object: Value, whole: impl FnOnce() -> Value) -> Self {
        match event_type {
            "ADDED" | "MODIFIED" => Self::Applied(object),
            "DELETED" => Self::Deleted(object),
            "ERROR" => Self::Error(whole()),
            "BOOKMARK" => {
                let bookmark = whole();
                let metadata = bookmark.get("metadata");
                let ends_initial_events =
                    metadata.get("annotations").get("k8s.io/initial-events-end").truth() == Some(true);
                Self::Bookmark { version: metadata.get("resourceVersion").str().into(), ends_initial_events }
            }
            _ => Self::unreadable("its event has an unknown type"),
        }
    }

    pub(super) fn page_end(metadata: &Value) -> Self {
        Self::PageEnd {
            version: metadata.get("resourceVersion").str().into(),
            next_page: metadata.get("continue").str().into(),
        }
    }
}

/// How many bytes a step has used, which may be more than it was given, and what it found.
pub type Step = (usize, Option<Frame>);

pub trait Framer {
    /// `None` if `input` holds too little. The next call then starts at the same byte.
    fn step(&mut self, input: &[u8]) -> Result<Option<Step>, &'static str>;
}
