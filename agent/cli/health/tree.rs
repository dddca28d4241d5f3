//! The order and the branch lines of `-o tree`.

use std::collections::HashMap;

use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::pipeline::relations::Graph;
use crate::pipeline::relations::keys::{self, Side};

/// The position of each object, depth first, with the lines that lead to it.
pub fn rows(objects: &[(&Kind, &Object)]) -> Vec<(usize, String)> {
    let rows = relate(objects).trees(0..objects.len());
    // From the bottom up, so that it is known at which depths a further sibling follows.
    let mut continues: Vec<bool> = Vec::new();
    let draw = |(position, depth): (usize, usize)| {
        continues.resize(depth + 1, false);
        let piece = |level| match (level == depth, continues[level]) {
            (true, true) => "├─",
            (true, false) => "└─",
            (false, true) => "│ ",
            (false, false) => "  ",
        };
        let lines = (1..=depth).map(piece).collect();
        continues[depth] = true;
        (position, lines)
    };
    let mut rows: Vec<_> = rows.into_iter().rev().map(draw).collect();
    rows.reverse();
    rows
}

fn relate(objects: &[(&Kind, &Object)]) -> Graph<usize> {
    let last: HashMap<_, _> = objects.iter().enumerate().map(|(position, (_, it))| (it.uid(), position)).collect();
    let mut graph = Graph::default();
    for (position, (kind, object)) in objects.iter().enumerate() {
        // Of an object that is in the input twice, the later state gets the children.
        let is_last = last.get(&object.uid()) == Some(&position);
        let keys = keys::ownership(object).chain(keys::declared(kind, object));
        graph.insert(position, keys.filter(|key| is_last || key.side == Side::Child));
    }
    graph
}
